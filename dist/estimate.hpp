#pragma once

#include <string>
#include <vector>

#include "dist/decomposition.hpp"
#include "dist/machine.hpp"
#include "dist/request.hpp"
#include "graph/candidate.hpp"
#include "transpose/topology.hpp"

// What a job would do and need on machines that are only described. Nothing here touches MPI or a device.
namespace weft {

/// Equal nodes, filled with ranks in order.
struct Cluster {
  int ranks = 1;
  int ranks_per_node = 1;
  Limits limits{};
  bool peer_within_nodes = false;
  Transport message_transport = Transport::mpi;
  /// What each rank has. The request's budgets can lower these.
  Bytes device_memory = 0;
  Bytes host_memory = 0;
  /// For ranking the candidates.
  Machine machine{};
};

struct Estimate {
  /// Why the job does not fit; empty if it does. The rest then describes the candidate that comes nearest.
  std::string refusal{};
  Mode mode = Mode::fast;
  Placement placement = Placement::out_of_place;
  Grid grid{};
  Topology topology{};
  /// By the cost model.
  double seconds = 0;
  /// Of the rank that needs most on its device.
  MemoryUse memory{};
  std::vector<Phase> forward_steps{};
  std::vector<Phase> inverse_steps{};
  /// The most that any rank needs on its host.
  Bytes host_bytes = 0;
  /// What all ranks send to others in one forward transform.
  Bytes bytes_within_nodes = 0;
  Bytes bytes_between_nodes = 0;
  /// For predict().
  Candidate candidate{};
  Decomposition decomposition{};
};

/// What a refusal adds for arrays in that place.
using Advice = std::function<std::string(Residence)>;

/// The request has no boxes of the caller's. These throw UsageError for what cannot be done on any machine.
Estimate estimate(const Request& request, const Cluster& cluster, const Advice& advice = {});
bool fits(const Request& request, const Cluster& cluster);

}  // namespace weft
