#include "device/box_piece.hpp"

#include <algorithm>

#include "core/box.hpp"

namespace weft {
namespace {

Shape strides_of(const Holder& holder) {
  return holder.strides.empty() ? dense_strides(holder.box.shape) : holder.strides;
}

// Some rows lie within the room, one may straddle its end, and the rest are spilt.
void visit_across_overflow(const Store& host, Bytes element_bytes, Bytes from, Bytes to, const Rows& rows,
                           const RowsVisitor& visit) {
  const auto part = [&](Address base, Bytes shift, Index first, Index count, Bytes skipped, Bytes bytes) {
    if (count <= 0 || bytes <= 0) return;
    const Bytes place = shift + from + first * rows.host_pitch + skipped;
    visit(pointer_to(base + place), to + first * rows.device_pitch + skipped,
          {count, bytes, rows.host_pitch, rows.device_pitch});
  };
  const Bytes left = host.room - from;
  const Index inside =
      left < rows.bytes ? 0 : std::min(rows.count, (left - rows.bytes) / rows.host_pitch + 1);
  part(host.start, 0, 0, inside, 0, rows.bytes);
  if (inside == rows.count) return;
  const Bytes head = std::max<Bytes>(0, left - inside * rows.host_pitch) / element_bytes * element_bytes;
  part(host.start, 0, inside, 1, 0, head);
  part(host.overflow, -host.room, inside, 1, head, rows.bytes - head);
  part(host.overflow, -host.room, inside + 1, rows.count - inside - 1, 0, rows.bytes);
}

}  // namespace

Loops loops_of(const BoxPiece& piece, Bytes element_bytes) {
  const Box box = intersection(piece.from.box, piece.to.box);
  const Shape from_strides = strides_of(piece.from);
  const Shape to_strides = strides_of(piece.to);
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
    visit_across_overflow(host, element_bytes, from, to, rows, visit);
  }
}

}  // namespace weft
