#include "local/codegen/stages.hpp"

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {

// A line in shared memory has a digit for each stage, the first being the slowest. Stage s turns digit s of
// the index into digit s of the frequency. Butterfly j counts through the finished digits, then through the
// others.
Int Stages::slot(int stage, const Int& line, const Int& j, Index r) const {
  const Tile& tile = block_.frame.tile;
  Shape pitches = dense_strides(radices_);
  pitches.front() = tile.top_pitch;
  Int position = line * tile.line_pitch + r * pitches[stage];
  Int rest = j;
  for (int digit = 0; digit < stage; ++digit) {
    position = position + rest % radices_[digit] * pitches[digit];
    rest = rest / radices_[digit];
  }
  return position + rest;
}

Points Stages::twiddled(int stage, const Int& j, Points points) const {
  if (stage == 0) return points;
  const Twiddles table = stage_twiddles(radices_, stage);
  const Int k = j % table.columns;
  for (Index r = 1; r < std::ssize(points); ++r) points[r] = points[r] * block_.frame.entry(table, r - 1, k);
  return points;
}

// Steps 0 to `last` are the stages in order, and steps `last` to 2 `last` the same stages transposed and in
// reverse order. The DFT's matrix is symmetric, so either half computes it.
void Stages::run(Order order, const Source& source, const Multiplier& multiply, const Sink& sink) const {
  const Tile& tile = block_.frame.tile;
  const Memory shared = block_.frame.shared(true);
  const int last = static_cast<int>(radices_.size()) - 1;
  const int first_step = order == Order::mirrored ? last : 0;
  const int last_step = order == Order::forward ? last : 2 * last;
  for (int step = first_step; step <= last_step; ++step) {
    const int stage = step <= last ? step : 2 * last - step;
    const bool is_first = step == first_step;
    const bool is_last = step == last_step;
    const WorkItems items{product(radices_) / radices_[stage], is_last ? tile.store_lanes : tile.load_lanes,
                          radices_[stage]};
    const Block::Read read = [&](const Int& line, const Int& j) {
      Points points;
      for (Index r = 0; r < items.points; ++r) {
        points.push_back(is_first ? source(line, j + r * items.count) : shared.load(slot(stage, line, j, r)));
      }
      return points;
    };
    const Block::Write write = [&](const Int& line, const Int& j, Points points) {
      if (order != Order::mirrored && step <= last) points = butterfly(twiddled(stage, j, points));
      if (order == Order::both && step == last) {
        for (Index r = 0; r < items.points; ++r)
          points[r] = conj(multiply(line, j + r * items.count, points[r]));
      }
      if (order != Order::forward && step >= last) points = twiddled(stage, j, butterfly(points));
      for (Index r = 0; r < items.points; ++r) {
        is_last ? sink(line, j + r * items.count, points[r])
                : shared.store(slot(stage, line, j, r), points[r]);
      }
    };

    // Spare threads would read ahead in slots that the last butterfly writes.
    const bool reads_slots = tile.pairs && block_.frame.reduction().starts_paired;
    const bool can_read_ahead = !reads_slots || items.count * tile.lines % tile.threads == 0;

    if (!is_first) block_.barrier();
    if ((is_first && (is_last || tile.input)) || (is_last && tile.output && !tile.output.is_in_place)) {
      block_.read_then_write(items, read, write, /*with_barrier=*/true);
    } else if (is_first && can_read_ahead) {
      block_.run_ahead(items, read, write);
    } else {
      block_.run(items, [&](const Int& line, const Int& j) { write(line, j, read(line, j)); });
    }
  }
}

// The inverse FFT of y is the conjugate of the FFT of its conjugate, so both directions share their twiddles.
void Stages::convolve(const Source& source, const Multiplier& multiply, const Sink& sink) const {
  run(Order::both, source, multiply,
      [&](const Int& line, const Int& n, const Complex& value) { sink(line, n, conj(value)); });
}

}  // namespace weft::codegen
