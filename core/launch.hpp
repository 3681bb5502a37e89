#pragma once

#include <optional>

// What the launcher, such as srun or mpirun, tells a process through its environment.
namespace weft {

/// Throws UsageError if the launcher started several tasks, and yet the job has only one rank. MPI makes such
/// a job of each task when it cannot talk to the launcher.
void check_launch(int ranks);

/// This process's position among those that the launcher started on its node, if the launcher tells it.
std::optional<int> launcher_local_rank();

}  // namespace weft
