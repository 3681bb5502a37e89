#pragma once

#include "graph/graph.hpp"

namespace weft {

/// Reorders a call of the fast mode, whose tasks come pass by pass and exchange by exchange. Afterwards each
/// chunk leaves as early as it can, and no task waits for a chunk that it does not need. A task stays after
/// every earlier one that touches the same memory, so buffers that are in use twice limit the overlap.
void overlap(const Graph& graph, CallGraph& call);

}  // namespace weft
