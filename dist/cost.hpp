#pragma once

#include "dist/decomposition.hpp"
#include "dist/machine.hpp"
#include "graph/candidate.hpp"
#include "transpose/topology.hpp"

// The model of time, by which the chooser ranks and the dry run predicts. docs/performance.md explains it.
namespace weft {

/// The seconds of one forward call, on the slowest rank.
struct Prediction {
  /// In which its device is busy, with the copies of the lean and streamed modes.
  double passes = 0;
  /// In which the device waits for an exchange.
  double exposed_exchange = 0;
  /// What its bytes would take by themselves, over one link after the other.
  double transfers = 0;

  [[nodiscard]] double seconds() const { return passes + exposed_exchange; }
};

/// By which a real job chooses.
inline Machine typical_machine(const Topology& topology) {
  return {.ranks_on_device = topology.ranks_on_device};
}

Prediction predict(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                   const Candidate& candidate, const Machine& machine);

/// Whether the decomposition is ranked both with stores and with copies between peers.
bool may_copy_between_peers(const Decomposition& decomposition, const Topology& topology);

/// The decompositions of a problem with their seconds in the fast mode, the fastest first.
std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid, const Machine& machine = {});

/// What a candidate's mode and pieces add to that. The decomposition has no part in it, so that with enough
/// memory all modes give the same boxes.
double added_seconds(const Problem& problem, int ranks, const Candidate& candidate,
                     const Machine& machine = {});

}  // namespace weft
