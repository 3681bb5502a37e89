#pragma once

#include <optional>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

#include "device/limits.hpp"
#include "dist/report.hpp"
#include "transpose/topology.hpp"

// What a Plan would do and need on machines that are only described. Nothing here touches MPI or a device.
namespace weft {

/// Equal nodes, filled with ranks in order.
struct Cluster {
  int ranks = 1;
  int ranks_per_node = 1;
  Limits limits{};
  bool peer_within_nodes = false;
  Transport message_transport = Transport::mpi;
  /// What each rank has. The options' budgets can lower these.
  Bytes device_memory = 0;
  Bytes host_memory = 0;
};

struct Estimate {
  /// Why the job does not fit; empty if it does. The rest then describes the candidate that needs least.
  std::string refusal{};
  Mode mode = Mode::fast;
  Grid grid{};
  Topology topology{};
  /// Of the rank that needs most on its device.
  MemoryUse memory{};
  std::vector<Phase> forward_steps{};
  std::vector<Phase> inverse_steps{};
  /// The most that any rank needs on its host.
  Bytes host_bytes = 0;
  /// What all ranks send to others in one forward transform.
  Bytes bytes_within_nodes = 0;
  Bytes bytes_between_nodes = 0;
};

/// The estimate reads neither the options' boxes, nor their transport, workspace and tuning. Throws
/// UsageError for what cannot be done on any machine.
Estimate estimate(const Transform& transform, const Options& options, const Cluster& cluster);

inline constexpr int kMostRanks = 1 << 16;

/// The fewest such ranks, up to kMostRanks, on which the job fits, whatever the options' grid. Above 1,024
/// ranks the answer may be 0.2% too high.
std::optional<int> fewest_ranks(const Transform& transform, const Options& options, Cluster cluster);

/// For a refusal: " It fits on 15 ranks, or on these 4 with the arrays in host memory."
std::string where_it_fits(const Transform& transform, const Options& options, const Cluster& cluster);

}  // namespace weft
