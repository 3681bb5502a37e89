#pragma once

#include <vector>

#include "dist/chooser.hpp"
#include "tests/support/dice.hpp"
#include "verify/reference.hpp"

namespace weft {

inline const Limits kLargeGpu{.shared_bytes = 227_KiB};

/// One rank's graph on the cost model's best decomposition, or every rank's. The problem gives the placement,
/// and within one node the last argument says whether passes store into peers.
Graph graph_of(const Problem& problem, const Topology& topology, std::optional<Grid> grid = {}, int rank = 0,
               Candidate candidate = {}, const Limits& limits = {}, bool copies_between_peers = false);
std::vector<Graph> all_graphs(const Problem& problem, const Topology& topology, std::optional<Grid> grid,
                              const Candidate& candidate, bool copies_between_peers = false);

/// Carries out all ranks' graphs in this process, with the reference for passes. It needs no compiler, so it
/// can try thousands. A rank picked by the dice runs as far ahead as its waits allow. A deadlock, or an
/// access outside the buffers that a graph counts, throws. Takes each rank's source values, and returns each
/// rank's target values. The norm must be `none`.
std::vector<Values> run_on_paper(const std::vector<Graph>& graphs, Direction direction,
                                 const std::vector<Values>& sources, Dice& dice);

}  // namespace weft
