#pragma once

#include <array>
#include <vector>

#include "local/planner/pass_plan.hpp"

// The two halves of a fused kernel run in blocks of one shape.
namespace weft {

/// With one kernel each.
using Halves = std::array<PassPlan, 2>;

/// Gives both the same block: the half with the smaller one gets idle threads.
Halves in_one_block(Halves halves);

/// The radices and tiles with which the passes can share a block, each way once. There may be none.
std::vector<Halves> shared_blocks(const Pass& first, const Pass& second, const Limits& limits);

/// These are for the one kernel of a half. A thread holds so many points while its first loads are on their
/// way.
Shape item_points(const PassPlan& half);
Index points_held(const PassPlan& half, const BlockSize& block);

}  // namespace weft
