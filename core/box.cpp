#include "core/box.hpp"

#include <numeric>

#include <fmt/ranges.h>
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft {

Index Box::size() const { return product(shape); }

Box whole(const Shape& shape) { return {.start = Shape(shape.size(), 0), .shape = shape}; }

Box slice(Box box, int axis, Index part, Index parts) {
  const Partition partition{box.shape[axis], parts};
  box.start[axis] += partition.start(part);
  box.shape[axis] = partition.size(part);
  return box;
}

Box intersection(const Box& a, const Box& b) {
  Box shared = a;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    const Index end = std::min(a.start[axis] + a.shape[axis], b.start[axis] + b.shape[axis]);
    shared.start[axis] = std::max(a.start[axis], b.start[axis]);
    shared.shape[axis] = std::max<Index>(0, end - shared.start[axis]);
  }
  return shared;
}

Box with_ghosts(Box box, const Shape& ghosts) {
  for (std::size_t axis = 0; axis < ghosts.size() && box.size() > 0; ++axis) {
    box.start[axis] -= ghosts[axis];
    box.shape[axis] += 2 * ghosts[axis];
  }
  return box;
}

void check_ghosts(const Shape& ghosts, const Shape& shape) {
  if (ghosts.size() != shape.size())
    fail<UsageError>("There are {} widths of ghost cells for {} axes.", ghosts.size(), shape.size());
  Index room = kMaxElements;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (ghosts[axis] < 0) fail<UsageError>("Axis {} has a width of {} ghost cells.", axis, ghosts[axis]);
    room /= shape[axis] + 2 * std::min(ghosts[axis], kMaxElements);
  }
  if (room == 0)
    fail<UsageError>("With {} ghost cells, the array has more than 2^52 elements.", format_shape(ghosts));
}

void check_inside(const Box& box, const Shape& shape, std::string_view name) {
  bool fits = box.start.size() == shape.size() && box.shape.size() == shape.size();
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = box.start[axis] >= 0 && box.shape[axis] >= 0 && box.shape[axis] <= shape[axis] - box.start[axis];
  }
  if (!fits) {
    fail<UsageError>("The {} box, {} at ({}), does not lie within the array of {}.", name,
                     format_shape(box.shape), fmt::join(box.start, ", "), format_shape(shape));
  }
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::vector<int> axes_between(int first, int end) {
  std::vector<int> axes(end - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace weft
