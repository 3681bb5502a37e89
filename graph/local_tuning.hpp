#pragma once

#include <functional>
#include <memory>

#include "graph/local_graph.hpp"

namespace weft {

/// A transform or a filter on one device, before it is planned.
struct LocalRequest {
  /// Gives the graph under any limits, or throws as transform_graph() does.
  std::function<Graph(const Limits&)> plan;
  MemoryTerms terms{};
  std::optional<Workspace> workspace{};
  std::optional<FilterDesign> filter{};
  bool tune = false;
};

/// With `tune`, it takes the tiling that is remembered for this problem, or times them now.
std::unique_ptr<LocalJob> start_local_job(const Device& device, const LocalRequest& request);

}  // namespace weft
