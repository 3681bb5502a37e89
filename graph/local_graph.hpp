#pragma once

#include <weftfft/local_plan.hpp>

#include "graph/budget.hpp"
#include "graph/executor.hpp"
#include "graph/gridding.hpp"
#include "graph/ranks.hpp"
#include "local/filter/design.hpp"

// Transforms, filters and halos on one device.
namespace weft {

/// These return the fastest graph that fits the budget. They throw UsageError for what cannot be done, and
/// MemoryError for what does not fit.
Graph transform_graph(const Transform& transform, const LocalOptions& options, const Limits& limits,
                      Bytes device_free, const HostAllowance& host = {kMaxElements},
                      std::optional<Gridding> gridding = {});
Graph filter_graph(const FilterDesign& design, Placement placement, const Budget& budget,
                   const Limits& limits);
Graph halo_graph(const HaloDesign& design, const Budget& budget, const Limits& limits);

/// A graph with no exchanges, compiled and allocated.
class LocalJob final : public Runnable {
 public:
  /// The note ends its report.
  LocalJob(const Device& device, Graph chosen, const std::optional<Workspace>& workspace,
           std::string note = {});

  [[nodiscard]] const Graph& graph() const override { return graph_; }
  [[nodiscard]] std::string report() const override { return describe(graph_) + note_; }
  [[nodiscard]] Address workspace() const { return runner_->address(BufferId::workspace); }
  void run(const Call& call) const;
  void call_with(Direction /*direction*/, const std::function<Call()>& check) override { run(check()); }
  void synchronize(Timeout timeout) override;
  /// Waits for the last call, and frees all but the graph.
  void close() override;

 private:
  void check_open() const;

  Graph graph_;
  std::string note_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace weft
