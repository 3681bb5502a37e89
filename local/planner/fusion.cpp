#include "local/planner/fusion.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/shared_block.hpp"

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
  return std::clamp(limits.fusion_bytes - group_bytes, limits.fusion_lag_bytes / 4, limits.fusion_lag_bytes);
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

// `lines` are each half's in a group.
std::optional<FusedPair> fused(FusedPair pair, const std::array<Index, 2>& lines, Bytes group_bytes,
                               const Limits& limits) {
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

std::optional<FusedPair> plan_fusion(const PlacedPass& first, const PlacedPass& second,
                                     const Limits& limits) {
  if (limits.fusion_bytes == 0 || !can_overlap(first, second)) return std::nullopt;
  const Form& middle = first.pass.target;
  const Index planes = product(
      Shape(middle.shape.begin(), middle.shape.begin() + std::min(first.pass.axis, second.pass.axis)));
  const Bytes plane_bytes = middle.bytes() / planes;
  // A box that the cache holds whole gains nothing.
  if (plane_bytes > limits.fusion_bytes || middle.bytes() <= limits.fusion_bytes) return std::nullopt;

  const std::optional<Halves> halves = plan_in_one_block(first.pass, second.pass, limits);
  if (!halves) return std::nullopt;
  const Halves& plans = *halves;

  const Index in_group = std::max<Index>(1, limits.fusion_lag_bytes / kGroupsInLag / plane_bytes);
  const Index groups = ceil_div(planes, in_group);
  return fused({{.groups = groups, .slots = groups}, plans},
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
  if (found.empty()) return std::nullopt;
  const auto cost = [&](const Halves& halves) { return handicap(halves, limits); };
  return fused({fusion, std::ranges::min(found, {}, cost)}, {lines, lines}, group_bytes, limits);
}

}  // namespace weft
