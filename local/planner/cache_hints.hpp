#pragma once

#include "local/planner/pass_plan.hpp"

namespace weft {

/// For a kernel that loads from memory, and not from what a fused pass has left in the cache.
CacheHints hints_for_loads(const PassPlan& plan, const KernelPlan& kernel, const Limits& limits);

}  // namespace weft
