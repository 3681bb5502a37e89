#include "core/wire_format.hpp"

#include <algorithm>

#include "core/element.hpp"

namespace weft {

Index slots_for_values(const Partition& parts) {
  const Index size = parts.length / parts.parts;
  const Index longer = parts.length % parts.parts;
  return longer * slots_for_values(size + 1) + (parts.parts - longer) * slots_for_values(size);
}

Bytes WireFormat::slot_bytes(Element element) const {
  return bits == 0 ? bytes_of(element) : Bytes{bits} / 8 * (is_complex(element) ? 2 : 1);
}

int WireFormat::axis_for(const Shape& shape) const {
  return std::ranges::max(axes, {}, [&](int axis) {
    return static_cast<double>(shape[axis]) /
           static_cast<double>(std::max<Index>(1, ceil_div(shape[axis], kGroupSize)));
  });
}

Shape WireFormat::slots_for(Shape shape) const {
  if (bits == 0) return shape;
  Index& extent = shape[axis_for(shape)];
  extent = slots_for_values(extent);
  return shape;
}

}  // namespace weft
