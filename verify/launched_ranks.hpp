#pragma once

#include <span>

#include "verify/checker.hpp"

// A run under mpirun or srun. Each process that the launcher starts becomes the parent of a child, and the
// children are the MPI ranks. They share out the local cases, and run the distributed ones together.
namespace weft::verify {

/// The first argument of such a child. The parent's own arguments follow, its name included.
inline constexpr std::string_view kRankFlag = "--internal-rank";

/// The parent. Returns the child's exit status, or records the case in which the child has crashed or hung.
int supervise_rank(std::span<const char* const> arguments);

/// The child, or a process that runs with no launcher and no MPI. Collective, and all ranks return the same
/// exit status or throw the same error.
int run_as_rank(std::span<const char* const> arguments, const Communicator& world,
                const DeviceForCase& device_for_case);

}  // namespace weft::verify
