#include "local/planner/shared_block.hpp"

#include <algorithm>
#include <iterator>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/tile_layout.hpp"

namespace weft {
namespace {

const Tile& tile_of(const PassPlan& plan) { return plan.kernels.front().tile; }

const Shape& radices_of(const PassPlan& plan) { return plan.method.levels[plan.kernels.front().level]; }

Index largest_item(const PassPlan& plan) { return std::ranges::max(item_points(plan)); }

// On each line, in the stage whose work items are the largest.
Index items_on_line(const PassPlan& plan) { return product(radices_of(plan)) / largest_item(plan); }

bool has_columns(const PassPlan& plan) { return has_columns(plan.lines.load); }

// Heavy passes wait for their arithmetic, and lose more by sharing a block than a trip costs.
bool can_share(const PassPlan& plan) { return is_light(plan) && !plan.method.is_long(); }

std::optional<PassPlan> plan_in(const BlockSize& block, const Pass& pass, const PassPlan& alone,
                                const Limits& limits) {
  if (block.lines == 0 || block.lines > alone.lines.count() || block.threads > limits.threads_per_block ||
      points_held(alone, block) > kLargestRadix)
    return {};
  PassPlan plan = plan_pass(pass, limits, block);
  const Tile& tile = tile_of(plan);
  return can_share(plan) && tile.lines == block.lines && tile.cluster == block.cluster ? std::optional(plan)
                                                                                       : std::nullopt;
}

// The pass in its own block, and in narrower and wider ones. A cluster is for full runs of columns.
std::vector<PassPlan> leaders(const Pass& pass, const PassPlan& alone, const Limits& limits) {
  constexpr Index kFewestItems = 128;
  std::vector<PassPlan> found{alone};
  const Index natural = tile_of(alone).lines;
  const Bytes element = bytes_of(alone.lines.load.element);
  for (const Index lines : {natural, natural / 2, natural * 2, natural * 4}) {
    if (lines < natural && lines * element < limits.narrowest_run) continue;
    const Index items = lines * items_on_line(alone);
    for (Index cluster = 1; cluster <= limits.largest_cluster; ++cluster) {
      if (cluster > 1 && (lines * element != kFullRun || items / cluster < kFewestItems)) break;
      for (const Index rounds : {1, 2}) {
        const Index threads = round_up(ceil_div(items, rounds * cluster), kWarp);
        if (auto plan = plan_in({threads, lines, cluster}, pass, alone, limits))
          found.push_back(std::move(*plan));
      }
    }
  }
  return found;
}

// The columns' tile sets the threads, and the other pass takes as many lines as keep them busy.
std::vector<Halves> variants(const std::array<Pass, 2>& passes, const Halves& alone, const Limits& limits) {
  constexpr Index kMostRounds = 4;
  const std::size_t leader = has_columns(alone[0]) ? 0 : 1;
  const PassPlan& follower = alone.at(1 - leader);
  const Index step = has_columns(follower)
                         ? std::max<Index>(1, limits.narrowest_run / bytes_of(follower.lines.load.element))
                         : 1;
  std::vector<Halves> found{in_one_block(alone)};
  for (const PassPlan& leading : leaders(passes.at(leader), alone.at(leader), limits)) {
    const Index threads = tile_of(leading).threads;
    for (Index rounds = 1; rounds <= kMostRounds; ++rounds) {
      const Index lines = threads * rounds / items_on_line(follower) / step * step;
      if (const auto following = plan_in({threads, lines}, passes.at(1 - leader), follower, limits))
        found.push_back(
            in_one_block(leader == 0 ? Halves{leading, *following} : Halves{*following, leading}));
    }
  }
  return found;
}

auto shape_of(const Halves& halves) {
  const auto of_half = [](const PassPlan& half) {
    const Tile& tile = tile_of(half);
    return std::tuple(radices_of(half), tile.lines, tile.threads, tile.cluster);
  };
  return std::pair(of_half(halves[0]), of_half(halves[1]));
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

Shape item_points(const PassPlan& half) { return item_points(radices_of(half), half.has_paired_stage); }

Index points_held(const PassPlan& half, const BlockSize& block) {
  return ceil_div(block.lines * items_on_line(half), block.threads * block.cluster) * largest_item(half);
}

std::vector<Halves> shared_blocks(const Pass& first, const Pass& second, const Limits& limits) {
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
  std::ranges::stable_sort(found, {}, shape_of);
  found.erase(std::ranges::unique(found, {}, shape_of).begin(), found.end());
  return found;
}

}  // namespace weft
