#pragma once

#include <weftfft/local_plan.hpp>

#include "graph/budget.hpp"
#include "graph/executor.hpp"
#include "local/filter/design.hpp"

// Transforms and filters on one device.
namespace weft {

/// These return the fastest graph that fits the budget. They throw UsageError for what cannot be done, and
/// MemoryError for what does not fit.
Graph transform_graph(const Transform& transform, const LocalOptions& options, const Limits& limits,
                      Bytes device_free, const HostAllowance& host = {kMaxElements});
Graph filter_graph(const FilterDesign& design, Placement placement, const Budget& budget,
                   const Limits& limits);

/// A graph with no exchanges, compiled and allocated.
class LocalJob {
 public:
  /// The note ends its report.
  LocalJob(const Device& device, Graph chosen, const std::optional<Workspace>& workspace,
           std::string note = {});

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] std::string report() const { return describe(graph_) + note_; }
  void run(const Call& call) const;
  void synchronize(Timeout timeout) const;
  /// Waits for the last call, and frees all but the graph.
  void close();

 private:
  void check_open() const;

  Graph graph_;
  std::string note_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace weft
