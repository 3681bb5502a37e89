#pragma once

#include "graph/graph.hpp"

namespace weft {

/// Adds a ClearToSend for each exchange that peers write into. It comes as early as it can, mostly at the end
/// of the call before, so that the peers need not wait. But between calls a shared workspace may be another
/// plan's.
void add_clearances(Graph& graph, bool shares_workspace);

}  // namespace weft
