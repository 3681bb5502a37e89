#include "local/planner/fusion.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/shared_block.hpp"
#include "local/planner/trip_cost.hpp"

namespace weft {
namespace {

// A narrower group of columns would waste a part of each memory sector.
constexpr Bytes kNarrowestGroup = 32;
constexpr Bytes kWideGroup = 128;
// With more groups, less waits in the cache. With fewer, there are fewer counters.
constexpr Index kGroupsInLag = 6;
// A plane so many times as large as what can wait in the cache still finds a part of itself there.
constexpr Index kLargestPlane = 2;
// Fusion must be expected to save so much of a copy's time, since that expectation is rough.
constexpr double kLeastGain = 0.1;

bool is_plain(const Pass& pass) {
  return pass.kind != Kind::none && pass.role == PassRole::transform && !pass.response;
}

bool can_overlap(const PlacedPass& first, const PlacedPass& second) {
  // Lines are numbered in the order of the axes, unless memory has another.
  const Addressing& middle = first.pass.store;
  const auto reach = [](Index stride) { return std::abs(stride); };
  const bool is_in_order = middle.segments || std::ranges::is_sorted(middle.strides, std::greater(), reach);
  // The second pass must not store over what the first has yet to load.
  const bool keeps_clear = second.to != first.from || first.to == first.from;
  return is_plain(first.pass) && is_plain(second.pass) && is_in_order && keeps_clear;
}

// A large group leaves the cache less room for the lag.
Bytes lag_bytes(Bytes group_bytes, const Limits& limits) {
  return std::clamp(kLargestPlane * limits.fusion_bytes - group_bytes, limits.fusion_lag_bytes / 4,
                    limits.fusion_lag_bytes);
}

// For the levels of a split: a power of two, or 0 where the cache holds too few.
Index lines_in_group(const Lines& lines, Bytes line_bytes, const Limits& limits) {
  const Bytes element = bytes_of(lines.load.element);
  const bool has_columns = std::max(lines.load.neighbours, lines.store.neighbours) > 1;
  const Index wide = has_columns ? std::min(kWideGroup / element, limits.fusion_bytes / 4 / line_bytes) : 1;
  const Index wanted = std::max({Index{1}, wide, limits.fusion_lag_bytes / 2 / line_bytes});
  const auto count = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
  const bool is_too_narrow = has_columns && count * element < kNarrowestGroup;
  return count * line_bytes > limits.fusion_bytes || is_too_narrow ? 0 : count;
}

// Nothing if there are too few for the limits' rank.
std::optional<FusedPair> ranked(std::vector<Halves> candidates, Bytes plane_bytes, const Limits& limits) {
  if (limits.fusion_rank >= std::ssize(candidates)) return std::nullopt;
  std::vector<FusedPair> pairs;
  for (Halves& halves : candidates) {
    const double copies = copies_fused(halves, plane_bytes, limits);
    pairs.push_back({.plans = std::move(halves), .copies = copies});
  }
  std::ranges::stable_sort(pairs, {}, &FusedPair::copies);
  return std::move(pairs[limits.fusion_rank]);
}

// One half at most has tiles that a cluster shares.
Index cluster_of(const Halves& halves) {
  return std::max(halves[0].kernels.front().tile.cluster, halves[1].kernels.front().tile.cluster);
}

Index lines_in_task(const PassPlan& half, const Halves& halves) {
  const Tile& tile = half.kernels.front().tile;
  return tile.lines * cluster_of(halves) / tile.cluster;
}

// The last lines of a task may lie in the next group, and the turns round too.
Index lag_for(const Fusion& fusion, Bytes group_bytes, const Limits& limits) {
  const auto& [first, second] = fusion.halves;
  const bool is_cut =
      first.group_lines % first.task_lines != 0 || second.group_lines % second.task_lines != 0;
  return second.group_lines * (group_bytes + lag_bytes(group_bytes, limits)) /
             (group_bytes * second.task_lines) +
         (is_cut ? 2 + ceil_div(2 * second.turns, first.turns) : 0);
}

// `lines` are each half's in a group.
std::optional<FusedPair> fused(FusedPair pair, const std::array<Index, 2>& lines, Bytes group_bytes,
                               const Limits& limits) {
  Fusion& fusion = pair.fusion;
  KernelPlan& loading = pair.plans[0].kernels.front();
  KernelPlan& storing = pair.plans[1].kernels.front();
  // The links within the cache limit this kernel, and fetching ahead adds to their traffic. What has been
  // loaded or is finished must not crowd out what still waits in the cache.
  loading.hints.lines_ahead = 0;
  loading.hints.loads_once = !has_columns(pair.plans[0].lines.load) && group_bytes > limits.fusion_lag_bytes;
  storing.hints = {.stores_past = true};

  fusion.cluster = cluster_of(pair.plans);
  for (const std::size_t half : {0, 1}) {
    const PassPlan& plan = pair.plans.at(half);
    const KernelPlan& kernel = plan.kernels.front();
    const Index in_task = lines_in_task(plan, pair.plans);
    // The tiles of a split start anew in each round.
    const bool is_split = plan.method.is_long();
    const Index in_group = is_split ? round_up(lines.at(half) * kernel.pieces, in_task) : lines.at(half);
    fusion.halves.at(half) = {ceil_div(is_split ? fusion.groups * in_group : plan.lines.count(), in_task),
                              in_task, in_group};
  }
  auto& [first, second] = fusion.halves;
  const Index common = std::gcd(first.group_lines * second.task_lines, second.group_lines * first.task_lines);
  first.turns = first.group_lines * second.task_lines / common;
  second.turns = second.group_lines * first.task_lines / common;
  fusion.lag = lag_for(fusion, group_bytes, limits);
  constexpr Index kMost = std::numeric_limits<std::int32_t>::max();
  return std::max(fusion.turns(), second.tasks) <= kMost && fusion.blocks() <= kMost
             ? std::optional(std::move(pair))
             : std::nullopt;
}

}  // namespace

std::optional<FusedPair> plan_fusion(const PlacedPass& first, const PlacedPass& second,
                                     const Limits& limits) {
  if (limits.fusion_bytes == 0 || !can_overlap(first, second)) return std::nullopt;
  const Form& middle = first.pass.target;
  const auto [outer, inner] = std::minmax(first.pass.axis, second.pass.axis);
  const Index planes =
      product(Shape(middle.shape.begin(), middle.shape.begin() + inner)) / middle.shape[outer];
  const Bytes plane_bytes = middle.bytes() / planes;
  // A box that the cache holds whole gains nothing.
  if (plane_bytes > kLargestPlane * limits.fusion_bytes || middle.bytes() <= limits.fusion_bytes)
    return std::nullopt;

  // Both passes must count their lines plane by plane.
  std::array passes{first.pass, second.pass};
  passes.at(first.pass.axis == inner ? 0 : 1).inner_axis = outer;
  std::optional<FusedPair> pair = ranked(shared_blocks(passes[0], passes[1], limits), plane_bytes, limits);
  if (!pair) return std::nullopt;
  const double apart =
      copies_alone(plan_pass(first.pass, limits)) + copies_alone(plan_pass(second.pass, limits));
  if (pair->copies + kLeastGain > apart && !limits.always_fuses) return std::nullopt;

  const Halves& plans = pair->plans;
  Index in_group = std::max<Index>(1, limits.fusion_lag_bytes / kGroupsInLag / plane_bytes);
  for (const PassPlan& plan : plans)
    in_group = std::max(in_group, ceil_div(lines_in_task(plan, plans), plan.lines.count() / planes));
  const Index groups = ceil_div(planes, in_group);
  pair->fusion = {.groups = groups, .slots = groups};
  return fused(*pair,
               {plans[0].lines.count() / planes * in_group, plans[1].lines.count() / planes * in_group},
               in_group * plane_bytes, limits);
}

std::optional<FusedPair> plan_fusion(const Pass& pass, const Limits& limits) {
  if (limits.fusion_bytes == 0 || !is_plain(pass)) return std::nullopt;
  const PassPlan apart = plan_pass(pass, limits);
  if (apart.kernels.size() != 2) return std::nullopt;
  const Bytes line_bytes = apart.scratch_bytes / apart.lines_per_round;
  const Index lines = lines_in_group(apart.lines, line_bytes, limits);
  if (lines == 0) return std::nullopt;

  // The first level waits for a slot as seldom as the second waits for a group.
  const Bytes group_bytes = lines * line_bytes;
  const Fusion fusion{.groups = ceil_div(apart.lines.count(), lines),
                      .slots = 2 + ceil_div(2 * lag_bytes(group_bytes, limits), group_bytes)};
  if (fusion.groups <= fusion.slots ||
      fusion.slots * group_bytes > std::min(limits.preferred_scratch, limits.largest_allocation))
    return std::nullopt;

  std::vector<Halves> found;
  for (const Index threads : {limits.preferred_threads, 2 * limits.preferred_threads}) {
    Limits in_groups = limits;
    in_groups.preferred_scratch = group_bytes;
    in_groups.preferred_threads = threads;
    PassPlan plan = plan_pass(pass, in_groups);
    if (plan.kernels.size() != 2 || plan.lines_per_round != lines) continue;
    plan.scratch_slots = fusion.slots;
    plan.scratch_bytes *= fusion.slots;
    Halves halves{plan, plan};
    halves[0].kernels = {plan.kernels[0]};
    halves[1].kernels = {plan.kernels[1]};
    found.push_back(in_one_block(std::move(halves)));
  }
  std::optional<FusedPair> pair = ranked(std::move(found), group_bytes, limits);
  if (!pair) return std::nullopt;
  pair->fusion = fusion;
  return fused(*pair, {lines, lines}, group_bytes, limits);
}

}  // namespace weft
