#pragma once

#include <array>
#include <string>
#include <vector>

#include "local/filter/design.hpp"
#include "local/planner/budget.hpp"
#include "local/runner.hpp"

namespace weft {

/// A filter on one device, as data.
struct FilterSchedule {
  std::string title{};
  Signature signature{};
  Resources resources{};
  /// For kApply and kAdjoint, their passes' positions in the resources.
  std::array<std::vector<std::size_t>, 2> steps{};
  MemoryUse memory{};
};

/// Throws MemoryError for what does not fit the budget.
FilterSchedule make_filter_schedule(const FilterDesign& design, Placement placement, const Budget& budget,
                                    const Limits& limits);

std::string describe(const FilterSchedule& schedule);

/// Holds what a schedule needs on the device, and runs its passes.
class LocalFilter {
 public:
  LocalFilter(const Device& device, FilterSchedule schedule);

  void run(const Call& call) const;
  void synchronize(Timeout timeout) const { runner_.synchronize(timeout); }
  [[nodiscard]] const FilterSchedule& schedule() const { return schedule_; }

 private:
  FilterSchedule schedule_;
  Runner runner_;
};

}  // namespace weft
