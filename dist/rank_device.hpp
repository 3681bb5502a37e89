#pragma once

#include <optional>
#include <span>
#include <string>
#include <weftfft/device.hpp>

#include "transpose/communicator.hpp"

// The decisions behind device_for_rank.
namespace weft {

/// The name that MPI has for this rank's node.
std::string host_name();

/// Collective. Throws UsageError on all ranks unless all have CUDA GPUs, all OpenCL GPUs or all CPUs. It says
/// why a rank has the worse device. `wanted` is the back end that this rank asked for.
void require_same_kind(const Communicator& world, const DeviceInfo& mine, std::optional<Backend> wanted);

/// Which of a node's `devices` goes to the communicator's rank `node_rank` there. `local_ranks` has the
/// launcher's numbers for the communicator's ranks on the node, which keep two communicators apart.
int choose_device(std::span<const std::optional<int>> local_ranks, int node_rank, int devices);

}  // namespace weft
