#include "core/launch.hpp"

#include <initializer_list>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/number_text.hpp"

namespace weft {
namespace {

// Slurm's variable always comes last, because an mpirun within a job leaves it as it was for its daemon.
std::optional<int> first_number(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    if (const std::optional<int> number = read_number<int>(environment(name)); number >= 0) return number;
  }
  return {};
}

int launched_tasks() {
  const int tasks = first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}).value_or(1);
  // `srun -n 4 --pty bash` gives task 0 a terminal, and what is typed there runs once.
  const bool is_typed = tasks == first_number({"SLURM_STEP_NUM_TASKS"}) &&
                        !environment("SLURM_PTY_PORT").empty() && environment("SLURM_PROCID") == "0";
  return is_typed ? 1 : tasks;
}

}  // namespace

void check_launch(int ranks) {
  if (ranks > 1 || environment("WEFTFFT_INDEPENDENT_TASKS") == "1") return;
  if (const int tasks = launched_tasks(); tasks > 1) {
    fail<UsageError>(
        "The launcher started {} tasks, but each is an MPI job of one rank and would do all the work. Under "
        "srun, choose a PMI from 'srun --mpi=list', usually pmix for Open MPI and pmi2 for MPICH, and pass "
        "it "
        "with --mpi or in SLURM_MPI_TYPE. Otherwise use the mpirun of the MPI that this program was built "
        "with. If the tasks are meant to work apart, set WEFTFFT_INDEPENDENT_TASKS=1.",
        tasks);
  }
}

std::optional<int> launcher_local_rank() {
  return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                       "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
}

}  // namespace weft
