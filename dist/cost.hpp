#pragma once

#include "dist/decomposition.hpp"
#include "graph/candidate.hpp"
#include "transpose/topology.hpp"

// One model of time, for a typical GPU cluster. It counts trips through memory, bytes and messages.
namespace weft {

/// The decompositions of a problem with their seconds, the fastest first.
std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid);

/// What a candidate's mode and pieces add to that. The decomposition has no part in it, so that with enough
/// memory all modes give the same boxes.
double added_seconds(const Problem& problem, int ranks, const Candidate& candidate);

}  // namespace weft
