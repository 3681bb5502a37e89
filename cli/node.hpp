#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/plan.hpp>

#include "core/host_memory.hpp"
#include "device/limits.hpp"
#include "dist/machine.hpp"

// The nodes that a dry run plans for.
namespace weft::cli {

/// What a process takes on a GPU before it allocates anything, with room to spare.
inline constexpr Bytes kContextBytes = 640_MiB;
inline constexpr Bytes kMostMemory = 1'000'000_GiB;

/// The bytes per second that a rank sends in an all-to-all exchange, where they were measured.
struct LinkBandwidths {
  std::optional<double> within_nodes{};
  std::optional<double> between_nodes{};
};

struct Node {
  DeviceInfo device{};
  Limits limits{};
  /// What a device has free with one process on it.
  Bytes free_memory = 0;
  int devices = 1;
  int ranks = 1;
  /// Those that work where each rank has a device of its own, in the order in which plans prefer them.
  std::vector<Transport> transports{Transport::mpi};
  std::map<Transport, LinkBandwidths> bandwidths{};
  /// Nothing where the job can ask for what it needs.
  std::optional<HostMemory> host{};
  /// Of a preset or a machine file. `bandwidths` go before its links, and the two below before those.
  std::optional<Rates> rates{};
  /// The bytes per second that the flags give for each device within a node, and for each node to others.
  std::optional<double> node_bandwidth{};
  std::optional<double> network_bandwidth{};
};

/// A node with four such GPUs, as the CUDA back end describes them, and a rank for each.
Node parse_gpu(std::string_view text);
/// The same GPU with so much memory. Throws UsageError if a process would not fit.
Node with_memory(Node node, Bytes memory);
/// "v100, a40, ..."
std::string gpu_names();
/// This machine, with a rank for each device.
Node this_node(std::optional<Backend> backend);

}  // namespace weft::cli
