#pragma once

#include <array>
#include <optional>

#include "local/planner/pass_plan.hpp"

// The two halves of a fused kernel run in blocks of one shape.
namespace weft {

/// With one kernel each.
using Halves = std::array<PassPlan, 2>;

/// Gives both the same block: the half with the smaller one gets idle threads.
Halves in_one_block(Halves halves);

/// Roughly the fraction of time that they lose to the shape of that block.
double handicap(const Halves& halves, const Limits& limits);

/// The radices and tiles with the least handicap, or nothing if the passes are better apart.
std::optional<Halves> plan_in_one_block(const Pass& first, const Pass& second, const Limits& limits);

}  // namespace weft
