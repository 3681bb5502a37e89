#pragma once

#include "graph/candidate.hpp"
#include "graph/graph.hpp"
#include "graph/pipeline.hpp"

namespace weft {

/// Gives the data its buffers, plans the passes, and cuts the work into tasks. The graph's memory leaves out
/// what a transport takes for itself.
Graph lower(const Workload& workload, const Limits& limits, const Candidate& candidate);

}  // namespace weft
