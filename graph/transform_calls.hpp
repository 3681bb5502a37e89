#pragma once

#include <mutex>
#include <span>

#include "graph/graph.hpp"
#include "local/call.hpp"
#include "local/formula/values.hpp"

namespace weft {

namespace detail {
class TransformCalls;
}

/// What a call of a Plan or a LocalPlan asks for.
struct TransformCall {
  Direction direction;
  std::span<const View> sources;
  /// Nothing for the one array of a call in place.
  std::optional<std::span<const View>> targets;
  Stream stream;
  /// The direction runs as the adjoint of the other one.
  bool is_adjoint = false;

  /// As the caller knows it: "forward_adjoint".
  [[nodiscard]] std::string_view name() const;
};

/// Checks a plan's calls, and keeps what its formulas get. Threads may share it. Its arguments must outlive
/// it.
class detail::TransformCalls {
 public:
  TransformCalls(const Driver& driver, const Graph& graph);

  /// These throw UsageError, and then change nothing.
  void set(std::string_view parameter, double value) { parameters_.set(parameter, value); }
  void set_array(std::string_view name, const View& view);

  [[nodiscard]] Parameters parameters() const { return parameters_.now(); }
  /// Throws UsageError unless all arrays suit the plan, and keep clear of each other.
  [[nodiscard]] Call check(const TransformCall& request, const Parameters& parameters) const;

 private:
  [[nodiscard]] std::vector<BoundArray> formula_arrays(Direction direction) const;

  const Driver& driver_;
  const Graph& graph_;
  ParameterValues parameters_;
  mutable std::mutex mutex_;
  std::vector<std::optional<BoundArray>> arrays_;
};

}  // namespace weft
