#include "local/codegen/arrays.hpp"

#include "core/arithmetic.hpp"
#include "core/element.hpp"

namespace weft::codegen {
namespace {

struct Segment {
  Int number = 0;
  Int start = 0;
  Int size = 0;
};

// Inverts Partition::start: the first `longer` segments have one index more.
Segment segment_at(const Partition& partition, const Int& index) {
  const Index size = partition.length / partition.parts;
  const Index longer = partition.length % partition.parts;
  if (size == 0) return {index, index, 1};
  if (longer == 0) return {index / size, index / size * size, size};
  const Int among_longer = index / (size + 1);
  const Int number = max(among_longer, max(index - longer, 0) / size);
  const Int longer_before = min(number, longer);
  return {number, number * size + longer_before, size + min(max(longer - number, 0), 1)};
}

struct Location {
  Int segment;
  /// From the buffer's start, or from the segment's if they are scattered.
  Int index;
  /// The element lies before the split offset, if there is one.
  Bool is_within;
};

Location locate(Frame& frame, const LineAccess& access, const Int& line_in_launch, const Int& index) {
  const Lines& lines = frame.pass.lines;
  Int fixed = access.offset;
  Int growing = 0;
  Segment segment;
  const auto add = [&](const Int& coordinate, const Stride& stride) {
    if (stride.is_cut) segment = segment_at(access.cut.value().partition, coordinate);
    fixed = fixed + (stride.is_cut ? coordinate - segment.start : coordinate) * stride.fixed;
    growing = growing + coordinate * stride.growth;
  };
  add(index, access.along);
  Int rest = (frame.first_line + line_in_launch).within({0, lines.count() - 1});
  for (std::size_t d = lines.batch.size(); d > 0; --d) {
    add(rest % lines.batch[d - 1], access.across[d - 1]);
    rest = rest / lines.batch[d - 1];
  }
  if (access.cut && !access.cut->scattered) fixed = fixed + segment.start * access.cut->slab;
  const Int at = fixed + growing * segment.size;
  return {segment.number, at, access.split_offset ? at < *access.split_offset : Bool(true)};
}

}  // namespace

Source array_source(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.load;
  return [=, &frame, &access](const Int& line, const Int& index) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    const Complex value = frame.source(is_complex(access.element), location.is_within).load(location.index);
    return Complex{value.re, value.im * frame.sign};
  };
}

Sink array_sink(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.store;
  return [=, &frame, &access](const Int& line, const Int& index, const Complex& value) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    const bool complex = is_complex(access.element);
    const Memory target = access.cut && access.cut->scattered
                              ? frame.target_segment(location.segment, complex)
                              : frame.target(complex, location.is_within);
    target.store(location.index, {value.re * frame.scale, value.im * (frame.scale * frame.sign)});
  };
}

void prefetch_ahead(const Block& block) {
  constexpr Bytes kCacheLine = 128;
  Frame& frame = block.frame;
  const Lines& lines = frame.pass.lines;
  const LineAccess& access = lines.load;
  const Tile& tile = frame.tile;
  // Each fetch takes a cache line: across the tile's columns, or along one of its rows.
  const Index step = kCacheLine / bytes_of(access.element);
  const bool has_columns = access.neighbours > 1;
  const Index in_run = ceil_div(has_columns ? tile.lines : access.length, step);
  const Index fetches = in_run * (has_columns ? access.length : tile.lines);
  const Int first = frame.block * tile.lines + frame.kernel.hints.lines_ahead;
  for (Index done = 0; done < fetches; done += tile.threads) {
    const Int fetch = min(frame.thread + done, fetches - 1);
    const Int within = fetch % in_run * step;
    const Int run = fetch / in_run;
    const Int line = min(first + (has_columns ? within : run), lines.count() - 1 - frame.first_line);
    const Location location = locate(frame, access, line, has_columns ? run : within);
    frame.source(is_complex(access.element), location.is_within).prefetch(location.index);
  }
}

}  // namespace weft::codegen
