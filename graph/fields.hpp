#pragma once

#include "graph/graph.hpp"

namespace weft {

/// Sets each call's early and late tasks, so that a field's first chunk leaves while the last chunks of the
/// field before are under way. It moves as many tasks as keep clear of those chunks in the memory that fields
/// share.
void let_fields_follow(Graph& graph);

}  // namespace weft
