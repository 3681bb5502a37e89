#include "device/box_piece.hpp"

#include <algorithm>

#include "core/box.hpp"

namespace weft {

Shape Holder::element_strides() const { return strides.empty() ? dense_strides(box.shape) : strides; }

// Some runs lie within the room, one may straddle its end, and the rest lie in the overflow buffer.
void for_each_part(const Store& store, const Runs& runs, Bytes element_bytes,
                   const std::function<void(Address, Interval, Interval)>& visit) {
  const auto part = [&](Interval which, Interval within) {
    if (which.count > 0 && within.count > 0)
      visit(store.place_of(runs.part(which, within).offset, within.count), which, within);
  };
  const Bytes left = store.room - runs.offset;
  const Index inside = left < runs.bytes ? 0 : std::min(runs.count, (left - runs.bytes) / runs.pitch + 1);
  part({0, inside}, {0, runs.bytes});
  if (inside == runs.count) return;
  const Bytes head = std::max<Bytes>(0, left - inside * runs.pitch) / element_bytes * element_bytes;
  part({inside, 1}, {0, head});
  part({inside, 1}, {head, runs.bytes - head});
  part({inside + 1, runs.count - inside - 1}, {0, runs.bytes});
}

Loops loops_of(const BoxPiece& piece, Bytes element_bytes) {
  const Box box = intersection(piece.from.box, piece.to.box);
  const Shape from_strides = piece.from.element_strides();
  const Shape to_strides = piece.to.element_strides();
  Loops loops{.count = box.size(), .from = piece.from.offset, .to = piece.to.offset};
  for (std::size_t a = box.shape.size(); a-- > 0;) {
    const Loops::Axis axis{box.shape[a], from_strides[a] * element_bytes, to_strides[a] * element_bytes};
    loops.from += (box.start[a] - piece.from.box.start[a]) * axis.from;
    loops.to += (box.start[a] - piece.to.box.start[a]) * axis.to;
    // Axes that continue each other at both ends merge, which saves a division.
    Loops::Axis* faster = loops.axis_count > 0 ? &loops.axes.at(loops.axis_count - 1) : nullptr;
    if (faster != nullptr && axis.from == faster->from * faster->extent &&
        axis.to == faster->to * faster->extent) {
      faster->extent *= axis.extent;
    } else if (axis.extent > 1) {
      loops.axes.at(loops.axis_count++) = axis;
    }
  }
  return loops;
}

void for_each_rows(const Store& host, const BoxPiece& piece, Bytes element_bytes, const RowsVisitor& visit) {
  Loops loops = loops_of(piece, element_bytes);
  std::span<Loops::Axis> outer(loops.axes.data(), loops.axis_count);
  Bytes run = element_bytes;
  if (!outer.empty() && outer.front().from == run && outer.front().to == run) {
    run *= outer.front().extent;
    outer = outer.subspan(1);
  }
  Rows rows{1, run, run, run};
  if (!outer.empty()) {
    // The longest, which leaves the fewest calls.
    std::iter_swap(outer.begin(), std::ranges::max_element(outer, {}, &Loops::Axis::extent));
    rows = {outer.front().extent, run, outer.front().from, outer.front().to};
    outer = outer.subspan(1);
  }
  for (Index i = 0; i * rows.count * run < loops.count * element_bytes; ++i) {
    Bytes from = loops.from;
    Bytes to = loops.to;
    Index rest = i;
    for (const Loops::Axis& axis : outer) {
      from += rest % axis.extent * axis.from;
      to += rest % axis.extent * axis.to;
      rest /= axis.extent;
    }
    for_each_part(host, {from, rows.bytes, rows.count, rows.host_pitch}, element_bytes,
                  [&](Address address, Interval which, Interval within) {
                    visit(pointer_to(address), to + which.first * rows.device_pitch + within.first,
                          {which.count, within.count, rows.host_pitch, rows.device_pitch});
                  });
  }
}

}  // namespace weft
