#include "local/codegen/location.hpp"

namespace weft::codegen {
namespace {

// The same segment in slots, for groups that run along the cut.
SegmentExtent in_slots(const Partition& partition, const SegmentExtent& segment) {
  const Index size = partition.length / partition.parts;
  const Index shorter = slots_for_values(size);
  const Index gain = slots_for_values(size + 1) - shorter;
  return {segment.number, segment.number * shorter + (segment.start - segment.number * size) * gain,
          (segment.size - size) * gain + shorter};
}

Bool is_within(const LineAccess& access, const Int& index) {
  return access.split_offset ? index < *access.split_offset : Bool(true);
}

}  // namespace

// Inverts Partition::start: the first `longer` segments have one index more.
SegmentExtent segment_at(const Partition& partition, const Int& index) {
  const Index size = partition.length / partition.parts;
  const Index longer = partition.length % partition.parts;
  if (size == 0) return {index, index, 1};
  if (longer == 0) return {index / size, index / size * size, size};
  const Int among_longer = index / (size + 1);
  const Int number = max(among_longer, max(index - longer, 0) / size);
  const Int longer_before = min(number, longer);
  return {number, number * size + longer_before, size + min(max(longer - number, 0), 1)};
}

Location locate(Frame& frame, const LineAccess& access, const Int& line_in_launch, const Int& index) {
  const Lines& lines = frame.pass.lines;
  Int fixed = access.offset;
  Int growing = 0;
  SegmentExtent segment;
  Stride along_group;
  Int after_exponent = 0;
  const auto add = [&](Int coordinate, const Stride& stride) {
    if (stride.is_cut) {
      segment = segment_at(access.cut.value().partition, coordinate);
      coordinate = coordinate - segment.start;
    }
    if (stride.is_grouped) {
      coordinate = coordinate.within({0, coordinate.range().high});
      along_group = stride;
      after_exponent = coordinate % kGroupSize + 1;
      coordinate = coordinate + coordinate / kGroupSize + 1;
      if (stride.is_cut) segment = in_slots(access.cut.value().partition, segment);
    }
    fixed = fixed + coordinate * stride.fixed;
    growing = growing + coordinate * stride.growth;
  };
  add(index, access.along);
  Int rest = (frame.first_line + line_in_launch).within({0, lines.count() - 1});
  for (std::size_t d = lines.batch.size(); d > 0; --d) {
    add(rest % lines.batch[d - 1], access.across[d - 1]);
    rest = rest / lines.batch[d - 1];
  }
  if (access.cut && !access.cut->scattered)
    fixed = fixed + (access.cut->interleaved ? segment.number : segment.start) * access.cut->slab;
  const Int at = fixed + growing * segment.size;
  return {segment.number, at, at - after_exponent * (segment.size * along_group.growth + along_group.fixed)};
}

std::vector<Int> position_of(const Frame& frame, const Int& line_in_launch, const Int& index) {
  const Lines& lines = frame.pass.lines;
  const Int line = (frame.first_line + line_in_launch).within({0, lines.count() - 1});
  std::vector<Int> position;
  for (const std::optional<Coordinate>& coordinate : lines.coordinates)
    position.push_back(coordinate ? line / coordinate->period % coordinate->extent : index);
  return position;
}

std::string source_base(const Frame& frame, const Int& index) {
  return frame.buffer_or_overflow("source", is_within(frame.pass.lines.load, index));
}

std::string target_base(const Frame& frame, const Int& segment, const Int& index) {
  const LineAccess& access = frame.pass.lines.store;
  return access.cut && access.cut->scattered ? frame.target_segment(segment)
                                             : frame.buffer_or_overflow("target", is_within(access, index));
}

}  // namespace weft::codegen
