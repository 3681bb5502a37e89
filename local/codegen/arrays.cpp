#include "local/codegen/arrays.hpp"

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/codegen/location.hpp"
#include "local/codegen/packing.hpp"

namespace weft::codegen {

Source array_source(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.load;
  return [=, &frame, &access](const Int& line, const Int& index) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    const Complex value = access.bits > 0
                              ? load_packed(frame, location)
                              : frame.source(is_complex(access.element), source_base(frame, location.index))
                                    .load(location.index);
    return Complex{value.re, value.im * frame.sign};
  };
}

Sink array_sink(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.store;
  return [=, &frame, &access](const Int& line, const Int& index, const Complex& value) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    const Memory target =
        frame.target(is_complex(access.element), target_base(frame, location.segment, location.index));
    target.store(location.index, frame.scaled(value));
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
    frame.source(is_complex(access.element), source_base(frame, location.index)).prefetch(location.index);
  }
}

}  // namespace weft::codegen
