#pragma once

#include <functional>
#include <optional>
#include <weftfft/array.hpp>

#include "graph/graph.hpp"
#include "local/filter/settings.hpp"

namespace weft {

/// Arrays of zeros to time a graph on, so that the caller's stay as they are.
class TrialArrays {
 public:
  /// A filter's graph comes with its design. Throws MemoryError if the arrays do not fit.
  TrialArrays(const Device& device, const Graph& graph, const std::optional<FilterDesign>& design);

  [[nodiscard]] Call call(Direction direction);

 private:
  const Device& device_;
  const Signature& signature_;
  AnyArray first_;
  AnyArray second_;
  std::optional<AnyArray> multiplier_;
  std::vector<AnyArray> formula_arrays_;
  std::shared_ptr<const FormulaValues> formulas_;
  std::optional<FilterSettings> settings_;
};

/// The shortest of a few times that `round_trip` gives.
double best_time(const std::function<double()>& round_trip);

/// False if `work` does not fit, or its transport is not there. Planning throws these on all ranks alike.
bool is_possible(const std::function<void()>& work);

}  // namespace weft
