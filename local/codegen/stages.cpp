#include "local/codegen/stages.hpp"

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {

Stages::Stages(const Block& block, Shape radices) : block_(block), radices_(std::move(radices)) {}

Index Stages::butterflies(int stage) const { return product(radices_) / radices_[stage]; }

// A line in shared memory has a digit for each stage, the first being the slowest. Stage s turns digit s of
// the index into digit s of the frequency. Butterfly j counts through the finished digits, then through the
// others.
Int Stages::slot(int stage, const Int& line, const Int& j, Index r) const {
  const Tile& tile = block_.frame().tile();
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
  for (Index r = 1; r < std::ssize(points); ++r)
    points[r] = points[r] * block_.frame().entry(table, r - 1, k);
  return points;
}

Stages::Step Stages::forth(int stage) const {
  return {stage, [this, stage](const Int&, const Int& j, const Points& x) {
            return butterfly(twiddled(stage, j, x));
          }};
}

// The DFT's matrix is symmetric, so the transposed stages in reverse order compute it too.
Stages::Step Stages::back(int stage) const {
  return {stage, [this, stage](const Int&, const Int& j, const Points& x) {
            return twiddled(stage, j, butterfly(x));
          }};
}

void Stages::run(const Source& source, const std::vector<Step>& steps, const Sink& sink) const {
  const Tile& tile = block_.frame().tile();
  const Memory shared = block_.frame().shared(true);
  for (const Step& step : steps) {
    const bool is_first = &step == &steps.front();
    const bool is_last = &step == &steps.back();
    const WorkItems items{butterflies(step.stage), is_last ? tile.store_lanes : tile.load_lanes,
                          radices_[step.stage]};
    const Block::Read read = [&](const Int& line, const Int& j) {
      Points points;
      for (Index r = 0; r < items.points; ++r) {
        points.push_back(is_first ? source(line, j + r * items.count)
                                  : shared.load(slot(step.stage, line, j, r)));
      }
      return points;
    };
    const Block::Write write = [&](const Int& line, const Int& j, const Points& inputs) {
      const Points points = step.compute(line, j, inputs);
      for (Index r = 0; r < items.points; ++r) {
        is_last ? sink(line, j + r * items.count, points[r])
                : shared.store(slot(step.stage, line, j, r), points[r]);
      }
    };

    // Spare threads would read ahead in slots that the last butterfly writes.
    const bool reads_slots = tile.pairs && block_.frame().reduction().starts_paired;
    const bool can_read_ahead = !reads_slots || items.count * tile.lines % tile.threads == 0;

    if (!is_first) block_.barrier();
    if ((is_first && (is_last || tile.input)) || (is_last && tile.output && !tile.output.is_in_place)) {
      block_.run_across_barrier(items, read, write);
    } else if (is_first && can_read_ahead) {
      block_.run_ahead(items, read, write);
    } else {
      block_.run(items, [&](const Int& line, const Int& j) { write(line, j, read(line, j)); });
    }
  }
}

void Stages::forward(const Source& source, const Sink& sink) const {
  std::vector<Step> steps;
  for (int stage = 0; stage <= last(); ++stage) steps.push_back(forth(stage));
  run(source, steps, sink);
}

void Stages::mirrored(const Source& source, const Sink& sink) const {
  std::vector<Step> steps;
  for (int stage = last(); stage >= 0; --stage) steps.push_back(back(stage));
  run(source, steps, sink);
}

// The inverse FFT of y is the conjugate of the FFT of its conjugate, so both directions share their twiddles.
void Stages::convolve(const Source& source, const Multiplier& multiply, const Sink& sink) const {
  std::vector<Step> steps;
  for (int stage = 0; stage < last(); ++stage) steps.push_back(forth(stage));
  steps.push_back({last(), [&](const Int& line, const Int& j, const Points& x) {
                     Points y = forth(last()).compute(line, j, x);
                     for (Index r = 0; r < std::ssize(y); ++r)
                       y[r] = conj(multiply(line, j + r * butterflies(last()), y[r]));
                     return back(last()).compute(line, j, y);
                   }});
  for (int stage = last() - 1; stage >= 0; --stage) steps.push_back(back(stage));
  run(source, steps,
      [&](const Int& line, const Int& n, const Complex& value) { sink(line, n, conj(value)); });
}

}  // namespace weft::codegen
