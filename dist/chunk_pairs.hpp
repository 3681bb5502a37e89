#pragma once

#include <functional>
#include <span>

#include "graph/graph.hpp"

namespace weft {

/// Sets Exchange::paired_chunks where an exchange within nodes and one between them follow each other.
/// `maximize` gives each value the largest that any rank has in its place, and all ranks call it alike.
void pair_chunks(Graph& graph, const std::function<void(std::span<Index>)>& maximize);

}  // namespace weft
