#include "local/codegen/stages.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {
namespace {

// Work item j has the points j + r count of a line.
Block::Read loading(const Source& source, const WorkItems& items) {
  return [=](const Int& line, const Int& j) {
    Points points;
    for (Index r = 0; r < items.points; ++r) points.push_back(source(line, j + r * items.count));
    return points;
  };
}

Block::Write storing(const Sink& sink, const WorkItems& items) {
  return [=](const Int& line, const Int& j, const Points& points) {
    for (Index r = 0; r < items.points; ++r) sink(line, j + r * items.count, points[r]);
  };
}

// The same step with two butterflies in each work item.
Step paired(const Step& single, const PairedButterflies& pairs) {
  const Index radix = pairs.radix;
  return {.items = {pairs.count / 2, single.items.lanes, 2 * radix},
          .slot = [=](const Int& line, const Int& j,
                      Index r) { return single.slot(line, r < radix ? j : pairs.partner_of(j), r % radix); },
          .compute =
              [=](const Int& line, const Int& j, const Points& both) {
                Points first = single.compute(line, j, {both.begin(), both.begin() + radix});
                const Points second =
                    single.compute(line, pairs.partner_of(j), {both.begin() + radix, both.end()});
                first.insert(first.end(), second.begin(), second.end());
                return first;
              }};
}

}  // namespace

Stages::Stages(const Block& block)
    : block_(block), method_(block.frame.pass.method), radices_(method_.levels[block.frame.kernel.level]) {}

// A line in shared memory has a digit for each stage, the first being the slowest. Stage s turns digit s of
// the index into digit s of the frequency. Butterfly j counts through the finished digits, then through the
// others. A cluster deals the first digit out to its blocks, so only the first stage reaches other blocks.
Int Stages::slot(int stage, const Int& line, const Int& j, Index r) const {
  const Tile& tile = block_.frame.tile;
  Shape pitches = dense_strides(radices_);
  const Index part = product(radices_) / method_.cofactor();
  for (int digit = 0; digit < method_.outer_stages; ++digit)
    pitches[digit] = pitches[digit] / part * (part + 1);
  pitches.front() = tile.top_pitch;
  const auto place = [&](int digit, const Int& value) {
    return value / (digit == 0 ? tile.cluster : 1) * pitches[digit];
  };
  Int position = place(stage, r);
  Int rest = j;
  for (int digit = 0; digit < stage; ++digit) {
    position = position + place(digit, rest % radices_[digit]);
    rest = rest / radices_[digit];
  }
  return line * tile.line_pitch + (position + rest) * tile.point_pitch;
}

Int Stages::last_slot_of_part(const Int& line, const Int& k) const {
  return slot(method_.outer_stages, line, k, 0) + product(radices_) / method_.cofactor();
}

Points Stages::twiddled(int stage, const Int& j, Points points) const {
  if (stage == 0 || stage == method_.outer_stages) return points;
  const Twiddles table = stage_twiddles(method_, block_.frame.kernel.level, stage);
  const Int k = (stage < method_.outer_stages ? j : j / method_.cofactor()) % table.columns;
  for (Index r = 1; r < std::ssize(points); ++r) points[r] = points[r] * block_.frame.entry(table, r - 1, k);
  return points;
}

Step Stages::step(int stage, Order order) const {
  const Index length = product(radices_) + (stage < method_.outer_stages ? method_.cofactor() : 0);
  return {.items = {length / radices_[stage], block_.frame.tile.load_lanes, radices_[stage]},
          .slot = [=, this](const Int& line, const Int& j, Index r) { return slot(stage, line, j, r); },
          .spans_cluster = stage == 0,
          .compute =
              [=, this](const Int&, const Int& j, const Points& points) {
                return order == Order::forward ? butterfly(twiddled(stage, j, points))
                                               : twiddled(stage, j, butterfly(points));
              }};
}

// Mirrored, they are the same stages transposed and in reverse order. The DFT's matrix is symmetric, so
// either order computes it.
std::vector<Step> Stages::steps(Order order) const {
  std::vector<Step> all;
  for (int stage = 0; stage <= last_stage(); ++stage) all.push_back(step(stage, order));
  if (order == Order::mirrored) std::ranges::reverse(all);
  return all;
}

PairedButterflies Stages::last_butterflies() const {
  return {radices_.back(), product(radices_) / radices_.back()};
}

void Stages::record(const Block::Read& load, std::vector<Step> steps, const Block::Write& store) const {
  steps.back().items.lanes = block_.frame.tile.store_lanes;
  record_steps(block_, load, steps, store);
}

void Stages::forward(const Source& source, const Sink& sink) const {
  const std::vector<Step> all = steps(Order::forward);
  record(loading(source, all.front().items), all, storing(sink, all.back().items));
}

void Stages::mirrored(const Source& source, const Sink& sink) const {
  const std::vector<Step> all = steps(Order::mirrored);
  record(loading(source, all.front().items), all, storing(sink, all.back().items));
}

void Stages::forward_to_pairs(const Source& source, const PairSink& sink) const {
  const PairedButterflies pairs = last_butterflies();
  std::vector<Step> all = steps(Order::forward);
  all.back() = paired(all.back(), pairs);
  record(loading(source, all.front().items), all,
         [&](const Int& line, const Int& j, const Points& both) { pairs.store(sink, line, j, both); });
}

void Stages::mirrored_from_pairs(const PairSource& source, const Sink& sink) const {
  const PairedButterflies pairs = last_butterflies();
  std::vector<Step> all = steps(Order::mirrored);
  all.front() = paired(all.front(), pairs);
  record([&](const Int& line, const Int& j) { return pairs.load(source, line, j); }, all,
         storing(sink, all.back().items));
}

// The inverse FFT of y is the conjugate of the FFT of its conjugate, so both directions share their twiddles.
void Stages::convolve(const Source& source, const Multiplier& multiply, const Sink& sink) const {
  std::vector<Step> all = steps(Order::forward);
  const Step there = all.back();
  const Step back = step(last_stage(), Order::mirrored);
  all.back().compute = [&](const Int& line, const Int& j, const Points& points) {
    Points spectrum = there.compute(line, j, points);
    for (Index r = 0; r < there.items.points; ++r)
      spectrum[r] = conj(multiply(line, j + r * there.items.count, spectrum[r]));
    return back.compute(line, j, spectrum);
  };
  for (int stage = last_stage() - 1; stage >= method_.outer_stages; --stage)
    all.push_back(step(stage, Order::mirrored));
  record(loading(source, all.front().items), all,
         storing([&](const Int& line, const Int& n, const Complex& z) { sink(line, n, conj(z)); },
                 all.back().items));
}

}  // namespace weft::codegen
