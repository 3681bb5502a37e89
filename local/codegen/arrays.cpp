#include "local/codegen/arrays.hpp"

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/codegen/location.hpp"
#include "local/codegen/packing.hpp"

namespace weft::codegen {
namespace {

// A caller's real array may start at any real, and a complex store needs more.
void store_pair(Frame& frame, const std::string& base, const Int& index, const Complex& pair) {
  const Bytes bytes = bytes_of(frame.pass.lines.store.element);
  const Int remainder = Int::define(frame.code, fmt::format("(u64)({}) % {}", base, bytes), {0, bytes - 1});
  when(equal(remainder, 0), [&] { frame.target(true, base).store(index, pair); });
  when(Int(0) < remainder, [&] {
    const Memory reals = frame.target(false, base);
    reals.store(index * 2, {pair.re});
    reals.store(index * 2 + 1, {pair.im});
  });
}

Complex as_stored(Frame& frame, const Int& line_in_launch, const Int& index, const Complex& value) {
  Complex result = frame.scaled(value);
  const std::optional<FormulaFrame> formula = frame.store_formula();
  if (!formula) return result;
  const auto changed = [&](const Int& at, const Complex& x) {
    return formula->changed({position_of(frame, line_in_launch, at)}, x);
  };
  const LineAccess& access = frame.pass.lines.store;
  if (!access.holds_pairs) return changed(index, is_complex(access.element) ? result : Complex{result.re});
  const Real even = changed(index * 2, {result.re}).re;
  return {even, changed(index * 2 + 1, {result.im}).re};
}

}  // namespace

Source array_source(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.load;
  return [=, &frame, &access](const Int& line, const Int& index) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    Complex value = access.bits > 0
                        ? load_packed(frame, location)
                        : frame.source(is_complex(access.element), source_base(frame, location.index))
                              .load(location.index);
    if (const auto formula = frame.load_formula())
      value = formula->changed({position_of(frame, line_in_launch(line), index)}, value);
    return Complex{value.re, value.im * frame.sign};
  };
}

Sink array_sink(Frame& frame, const LineMap& line_in_launch) {
  const LineAccess& access = frame.pass.lines.store;
  return [=, &frame, &access](const Int& line, const Int& index, const Complex& value) {
    const Location location = locate(frame, access, line_in_launch(line), index);
    const std::string base = target_base(frame, location.segment, location.index);
    const Complex result = as_stored(frame, line_in_launch(line), index, value);
    if (access.holds_pairs) return store_pair(frame, base, location.index, result);
    frame.target(is_complex(access.element), base).store(location.index, result);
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
  const Index fetches = in_run * (has_columns ? access.length / tile.cluster : tile.lines);
  const Int first = frame.block * tile.lines + frame.kernel.hints.lines_ahead;
  for (Index done = 0; done < fetches; done += tile.threads) {
    const Int fetch = min(frame.thread + done, fetches - 1);
    const Int within = fetch % in_run * step;
    const Int run = fetch / in_run * tile.cluster + frame.rank;
    const Int line = min(first + (has_columns ? within : run), lines.count() - 1 - frame.first_line);
    const Location location = locate(frame, access, line, has_columns ? run : within);
    frame.source(is_complex(access.element), source_base(frame, location.index)).prefetch(location.index);
  }
}

}  // namespace weft::codegen
