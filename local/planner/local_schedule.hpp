#pragma once

#include <array>
#include <string>
#include <vector>
#include <weftfft/local_plan.hpp>

#include "local/planner/budget.hpp"

namespace weft {

/// A transform on one device, as data.
struct LocalSchedule {
  Transform transform{};
  Signature signature{};
  Resources resources{};
  /// For each direction.
  std::array<std::vector<LocalStep>, 2> steps{};
  Mode mode = Mode::fast;
  MemoryUse memory{};
};

/// Throws UsageError for what cannot be done, and MemoryError for what does not fit in the free memory or the
/// budgets.
LocalSchedule make_local_schedule(const Transform& transform, const LocalOptions& options,
                                  const Limits& limits, Bytes free_memory,
                                  Bytes free_host_memory = kMaxElements);

std::string describe(const LocalSchedule& schedule);

}  // namespace weft
