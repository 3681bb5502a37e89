#pragma once

#include <optional>

#include "cli/results.hpp"
#include "cli/strategy.hpp"

// What a job would do on nodes that are only described. Nothing here touches MPI.
namespace weft::cli {

struct Node {
  DeviceInfo device{};
  Limits limits{};
  /// What a device has free with one process on it.
  Bytes free_memory = 0;
  int devices = 1;
  int ranks = 1;
  bool has_peer_access = false;
  /// Nothing where the job can ask for what it needs.
  std::optional<HostMemory> host{};
};

/// A node with such a GPU for each rank.
Node node_of(const GpuPreset& gpu, std::optional<int> ranks);
/// This machine, by default with a rank for each device.
Node this_node(std::optional<Backend> backend, std::optional<int> ranks);

/// Without `ranks` or a grid, on the fewest whole nodes that hold the volume on their devices, unless the
/// flags ask for streaming. Throws MemoryError as the job would.
DryRun dry_run(const Work& work, const MachineFlags& machine, const Node& node, std::optional<int> ranks);

}  // namespace weft::cli
