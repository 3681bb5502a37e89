#include "local/planner/pass_order.hpp"

#include <algorithm>

#include "local/planner/fusion.hpp"
#include "local/planner/trip_cost.hpp"

namespace weft {
namespace {

// As a multiple of a copy's time, with passes fused as a plan fuses them.
double copies_for(const std::vector<Pass>& passes, const Limits& limits) {
  const auto in_place = [&](std::size_t i) {
    return PlacedPass{passes[i], BufferId::target, BufferId::target};
  };
  double copies = 0;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const std::optional<FusedPair> pair =
        i + 1 < passes.size() ? plan_fusion(in_place(i), in_place(i + 1), limits) : std::nullopt;
    copies += pair ? pair->copies : copies_alone(plan_pass(passes[i], limits));
    if (pair) ++i;
  }
  return copies;
}

}  // namespace

std::vector<Pass> fastest_passes(const Transform& transform, Direction direction,
                                 const std::vector<int>& axes, const Form& form, const Limits& limits) {
  // A smaller gain is within the model's error.
  constexpr double kLeastGain = 0.02;
  std::vector<Pass> best = passes_along(transform, direction, axes, form);
  // With modes, the order decides how much the passes drop early.
  if (best.size() < 3 || limits.fusion_bytes == 0 || form.bytes() <= limits.fusion_bytes ||
      !transform.modes.empty())
    return best;
  double least = copies_for(best, limits) - kLeastGain;
  const std::vector<Pass> usual = best;
  for (const int last_axis : axes) {
    std::vector<Pass> passes = passes_along(transform, direction, axes, form, last_axis);
    if (std::ranges::equal(passes, usual, {}, &Pass::axis, &Pass::axis)) continue;
    if (const double copies = copies_for(passes, limits); copies < least) {
      least = copies;
      best = std::move(passes);
    }
  }
  return best;
}

}  // namespace weft
