#include "local/planner/shared_block.hpp"

#include <algorithm>
#include <iterator>

#include "core/arithmetic.hpp"
#include "core/element.hpp"

namespace weft {
namespace {

const Tile& tile_of(const PassPlan& plan) { return plan.kernels.front().tile; }

const Shape& radices_of(const PassPlan& plan) { return plan.method.levels[plan.kernels.front().level]; }

// On each line, in the first stage.
Index butterflies(const PassPlan& plan) { return product(radices_of(plan)) / radices_of(plan).front(); }

// By a thread, while the first stage's loads are on their way.
Index points_held(const PassPlan& plan, const BlockSize& block) {
  return ceil_div(block.lines * butterflies(plan), block.threads) * radices_of(plan).front();
}

bool has_columns(const PassPlan& plan) {
  const LineAccess& load = plan.lines.load;
  return plan.method.is_long() || is_wide({load.element, load.length, load.neighbours});
}

// Heavy passes wait for their arithmetic, and lose more by sharing a block than a trip costs.
bool can_share(const PassPlan& plan) { return is_light(plan) && !plan.method.is_long(); }

double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

// The columns' tile sets the threads, and the other pass takes as many lines as keep them busy.
std::vector<Halves> variants(const std::array<Pass, 2>& passes, const Halves& alone, const Limits& limits) {
  const std::size_t leader = has_columns(alone[0]) ? 0 : 1;
  const PassPlan& follower = alone.at(1 - leader);
  std::vector<Halves> found{in_one_block(alone)};
  const auto plan = [&](std::size_t half, const BlockSize& block) -> std::optional<PassPlan> {
    if (block.lines == 0 || block.lines > alone.at(half).lines.count() ||
        points_held(alone.at(half), block) > kLargestRadix)
      return {};
    PassPlan planned = plan_pass(passes.at(half), limits, block);
    return can_share(planned) && tile_of(planned).lines == block.lines ? std::optional(planned)
                                                                       : std::nullopt;
  };
  const Index natural = tile_of(alone.at(leader)).lines;
  const Index step = has_columns(follower) ? limits.narrowest_run / bytes_of(follower.lines.load.element) : 1;
  for (const Index lines : {natural, natural / 2, natural * 2}) {
    if (lines < natural && lines * bytes_of(alone.at(leader).lines.load.element) < limits.narrowest_run)
      continue;
    for (const Index rounds : {1, 2}) {
      const Index threads = round_up(ceil_div(lines * butterflies(alone.at(leader)), rounds), kWarp);
      if (threads == 0 || threads > limits.threads_per_block) continue;
      const std::optional<PassPlan> leading = plan(leader, {threads, lines});
      for (Index its_rounds = 1; leading && its_rounds <= 3; ++its_rounds) {
        const Index most = threads * its_rounds / butterflies(follower);
        if (const auto following = plan(1 - leader, {threads, step > 1 ? most / step * step : most}))
          found.push_back(
              in_one_block(leader == 0 ? Halves{*leading, *following} : Halves{*following, *leading}));
      }
    }
  }
  return found;
}

}  // namespace

Halves in_one_block(Halves halves) {
  Tile& first = halves[0].kernels.front().tile;
  Tile& second = halves[1].kernels.front().tile;
  const Index threads = std::max(first.threads, second.threads);
  const Index resident =
      std::min(first.threads * first.blocks_per_unit, second.threads * second.blocks_per_unit);
  first.threads = second.threads = threads;
  first.blocks_per_unit = second.blocks_per_unit = std::max<Index>(1, resident / threads);
  return halves;
}

// The large weights are a least-squares fit to the logarithm of the time, over random blocks for 44 planes
// on an H200. The small ones break ties.
double handicap(const Halves& halves, const Limits& limits) {
  const Tile& block = tile_of(halves[0]);
  const Index resident = block.threads * block.blocks_per_unit;
  // Blocks cover each other's waits, and so do threads.
  double sum = 0.44 * ratio(1, block.blocks_per_unit) + 0.03 * ratio(512, resident);
  for (const PassPlan& half : halves) {
    const Tile& tile = tile_of(half);
    const Shape& radices = radices_of(half);
    const Element precision = half.lines.precision();
    const Index points = tile.lines * product(radices);
    const Index held = points_held(half, {tile.threads, tile.lines});
    const Index registers = registers_for(held, precision);
    const double overflowing_bytes =
        std::max(0.0, ratio(registers * resident, limits.registers_per_unit) - 1);
    const double idle = ratio(slots_for(radices, tile.lines, tile.threads), points * std::ssize(radices)) - 1;
    sum += 0.4 * overflowing_bytes + 0.07 * ratio(16_KiB, points * bytes_of(complex_of(precision))) +
           0.05 * idle + 0.02 * static_cast<double>(radices.size());
    // Further rounds are a loop if they hold too much, and need branches if the last is short.
    if (held > kLargestRadix) sum += 0.15;
    if (held > radices.front() && points != held * tile.threads) sum += 0.04;
    if (has_columns(half)) sum += 0.25 * ratio(64, tile.lines * bytes_of(half.lines.load.element));
  }
  return sum;
}

std::optional<Halves> plan_in_one_block(const Pass& first, const Pass& second, const Limits& limits) {
  std::vector<Halves> found;
  for (const Index radix : {kLargestRadix, kLargestRadix / 2}) {
    Limits narrow = limits_for(second, limits);
    narrow.widest_run = 0;
    narrow.largest_radix = std::min(limits.largest_radix, radix);
    if (!fits_block(first, narrow) || !fits_block(second, narrow)) continue;
    const Halves alone{plan_pass(first, narrow), plan_pass(second, narrow)};
    if (std::ranges::all_of(alone, can_share))
      std::ranges::move(variants({first, second}, alone, narrow), std::back_inserter(found));
  }
  // A block that has its multiprocessor to itself cannot load while another computes.
  std::erase_if(found, [](const Halves& halves) { return tile_of(halves[0]).blocks_per_unit == 1; });
  if (found.empty()) return {};
  return std::ranges::min(found, {}, [&](const Halves& halves) { return handicap(halves, limits); });
}

}  // namespace weft
