#include "local/planner/fusion.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "core/arithmetic.hpp"
#include "core/element.hpp"

namespace weft {
namespace {

// Room for the ticket that keeps the rest aligned.
constexpr Bytes kTicketBytes = 16;
// A narrower group of columns would waste a part of each memory sector.
constexpr Bytes kNarrowestGroup = 32;
constexpr Bytes kWideGroup = 128;
// With more groups, less waits in the cache; with fewer, fewer tiles are cut short.
constexpr Index kGroupsInLag = 6;

bool is_plain(const Pass& pass) {
  return pass.kind != Kind::none && pass.course == Course::one_way && !pass.response;
}

bool can_overlap(const RoutedPass& first, const RoutedPass& second) {
  // Lines are numbered in the order of the axes, unless memory has another.
  const Addressing& middle = first.pass.store;
  const auto reach = [](Index stride) { return std::abs(stride); };
  const bool is_in_order = middle.segments || std::ranges::is_sorted(middle.strides, std::greater(), reach);
  // The second pass must not store over what the first has yet to load.
  const bool keeps_clear = second.to != first.from || first.to == first.from;
  return is_plain(first.pass) && is_plain(second.pass) && is_in_order && keeps_clear;
}

Tile& tile_of(PassPlan& plan) { return plan.kernels.front().tile; }

BlockSize size_of(const PassPlan& plan) {
  const Tile& tile = plan.kernels.front().tile;
  return {tile.threads, tile.lines * plan.method.fft_length() * bytes_of(complex_of(plan.lines.precision()))};
}

// While one block waits for memory, another of the other pass should compute. Large radices in f64 take the
// registers for that.
Limits for_halves(Limits limits, const Pass& pass) {
  limits.widest_run = 0;
  if (is_double(pass.source.element))
    limits.largest_radix = std::min(limits.largest_radix, kLargestRadix / 2);
  return limits;
}

// The half with the smaller blocks gets idle threads.
void equalise_blocks(Tile& first, Tile& second) {
  const Index threads = std::max(first.threads, second.threads);
  const Index resident =
      std::min(first.threads * first.blocks_per_unit, second.threads * second.blocks_per_unit);
  first.threads = second.threads = threads;
  first.blocks_per_unit = second.blocks_per_unit = std::max<Index>(1, resident / threads);
}

// A large group leaves the cache less room for the lag.
Bytes lag_bytes(Bytes group_bytes, const Limits& limits) {
  return std::clamp(limits.fusion_bytes - group_bytes, limits.fusion_lag_bytes / 4, limits.fusion_lag_bytes);
}

// `lines` are each half's in a group.
std::optional<FusedPair> fused(FusedPair pair, const std::array<Index, 2>& lines, Bytes group_bytes,
                               const Limits& limits) {
  equalise_blocks(tile_of(pair.plans[0]), tile_of(pair.plans[1]));
  // The second half loads from the cache, and must not crowd out what still waits there.
  pair.plans[1].kernels.front().hints = {.stores_past = true};
  Fusion& fusion = pair.fusion;
  for (const std::size_t half : {0, 1}) {
    const KernelPlan& kernel = pair.plans.at(half).kernels.front();
    fusion.halves.at(half) = {lines.at(half), ceil_div(lines.at(half) * kernel.pieces, kernel.tile.lines)};
    fusion.shared_bytes =
        std::max(fusion.shared_bytes, round_up(kernel.tile.shared_bytes, kTicketBytes) + kTicketBytes);
  }
  fusion.lag = fusion.halves[1].tiles * (group_bytes + lag_bytes(group_bytes, limits)) / group_bytes;
  const Index largest_count = std::max(fusion.blocks(), fusion.halves[0].tiles * fusion.blocks_in_step());
  const bool fits =
      fusion.shared_bytes <= limits.shared_bytes && largest_count <= std::numeric_limits<std::int32_t>::max();
  return fits ? std::optional(std::move(pair)) : std::nullopt;
}

}  // namespace

std::optional<FusedPair> plan_fusion(const RoutedPass& first, const RoutedPass& second,
                                     const Limits& limits) {
  if (limits.fusion_bytes == 0 || !can_overlap(first, second)) return std::nullopt;
  const Form& middle = first.pass.target;
  const Index planes = product(
      Shape(middle.shape.begin(), middle.shape.begin() + std::min(first.pass.axis, second.pass.axis)));
  const Bytes plane_bytes = middle.bytes() / planes;
  // A box that the cache holds whole gains nothing.
  if (plane_bytes > limits.fusion_bytes || middle.bytes() <= limits.fusion_bytes) return std::nullopt;

  const Limits halved = for_halves(limits, first.pass);
  std::array plans{plan_pass(first.pass, halved), plan_pass(second.pass, halved)};
  // Heavy passes wait for their arithmetic, and lose more by sharing a block's shape than a trip costs.
  const auto is_apt = [](const PassPlan& plan) { return is_light(plan) && !plan.method.is_long(); };
  if (!std::ranges::all_of(plans, is_apt)) return std::nullopt;
  // The larger tile sets the block, and the other grows to fill it.
  const std::size_t smaller = size_of(plans[0]).bytes <= size_of(plans[1]).bytes ? 0 : 1;
  plans.at(smaller) = plan_pass((smaller == 0 ? first : second).pass, halved, size_of(plans.at(1 - smaller)));
  if (!is_apt(plans.at(smaller))) return std::nullopt;

  const Index in_group = std::max<Index>(1, limits.fusion_lag_bytes / kGroupsInLag / plane_bytes);
  const Index groups = ceil_div(planes, in_group);
  return fused({{.groups = groups, .slots = groups}, plans},
               {plans[0].lines.count() / planes * in_group, plans[1].lines.count() / planes * in_group},
               in_group * plane_bytes, limits);
}

std::optional<FusedPair> plan_fusion(const Pass& pass, const Limits& limits) {
  if (limits.fusion_bytes == 0 || !is_plain(pass)) return std::nullopt;
  PassPlan plan = plan_pass(pass, limits);
  if (plan.kernels.size() != 2) return std::nullopt;

  const Bytes line_bytes = plan.scratch_bytes / plan.lines_per_round;
  const Bytes element = bytes_of(plan.lines.load.element);
  const bool has_columns = std::max(plan.lines.load.neighbours, plan.lines.store.neighbours) > 1;
  const Index fewest = has_columns ? std::min(kWideGroup / element, limits.fusion_bytes / 4 / line_bytes) : 1;
  const auto lines = static_cast<Index>(std::bit_floor(
      static_cast<std::uint64_t>(std::max({Index{1}, fewest, limits.fusion_lag_bytes / 2 / line_bytes}))));
  const Bytes group_bytes = lines * line_bytes;
  if (group_bytes > limits.fusion_bytes || (has_columns && lines * element < kNarrowestGroup))
    return std::nullopt;

  Limits in_groups = limits;
  in_groups.preferred_scratch = group_bytes;
  plan = plan_pass(pass, in_groups);
  // The first level waits for a slot as seldom as the second waits for a group.
  const Fusion fusion{.groups = ceil_div(plan.lines.count(), lines),
                      .slots = 2 + ceil_div(2 * lag_bytes(group_bytes, limits), group_bytes)};
  plan.scratch_slots = fusion.slots;
  plan.scratch_bytes *= fusion.slots;
  if (plan.kernels.size() != 2 || plan.lines_per_round != lines || fusion.groups <= fusion.slots ||
      plan.scratch_bytes > std::min(limits.preferred_scratch, limits.largest_allocation))
    return std::nullopt;

  FusedPair pair{fusion, {plan, plan}};
  pair.plans[0].kernels = {plan.kernels[0]};
  pair.plans[1].kernels = {plan.kernels[1]};
  return fused(std::move(pair), {lines, lines}, group_bytes, limits);
}

}  // namespace weft
