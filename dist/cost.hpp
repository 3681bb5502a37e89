#pragma once

#include <optional>
#include <vector>

#include "dist/decomposition.hpp"
#include "transpose/topology.hpp"

namespace weft {

/// The decompositions of a problem, the one that a simple model of the links expects to be fastest first.
std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid);

}  // namespace weft
