#include "core/launch.hpp"

#include <list>
#include <map>
#include <weftfft/error.hpp>

#include "tests/device/scratch.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using Variables = std::map<std::string, std::string>;

/// Gives this process those variables for a scope, and hides the ones of the launcher that runs the tests.
class Launched {
 public:
  explicit Launched(const Variables& variables) {
    for (const char* name :
         {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_PTY_PORT",
          "SLURM_PROCID", "WEFTFFT_INDEPENDENT_TASKS", "OMPI_COMM_WORLD_LOCAL_RANK",
          "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"})
      set_.emplace_back(name, variables.contains(name) ? variables.at(name).c_str() : nullptr);
  }

 private:
  std::list<ScratchVariable> set_;
};

Variables in_step(Variables variables = {}) {
  variables.insert({{"SLURM_NTASKS", "8"}, {"SLURM_STEP_NUM_TASKS", "8"}, {"SLURM_PROCID", "0"}});
  return variables;
}

void expect_refusal(const Variables& variables, const std::string& words) {
  SCOPED_TRACE(testing::PrintToString(variables));
  const Launched launched(variables);
  expect_error<UsageError>(words, [] { check_launch(1); });
}

void expect_pass(const Variables& variables, int ranks = 1) {
  const Launched launched(variables);
  EXPECT_NO_THROW(check_launch(ranks)) << testing::PrintToString(variables);
}

TEST(Launch, WithTheWrongPmiIsRefused) {
  expect_refusal(in_step(), "srun --mpi=list");
  expect_refusal(in_step({{"PMI_SIZE", "8"}}), "started 8 tasks");
  expect_refusal(in_step({{"WEFTFFT_INDEPENDENT_TASKS", "0"}}), "WEFTFFT_INDEPENDENT_TASKS=1");
  // A step that was started from an interactive shell inherits the terminal's port.
  expect_refusal(in_step({{"SLURM_PTY_PORT", "4000"}, {"SLURM_PROCID", "1"}}), "started 8 tasks");
}

TEST(Launch, ByAnotherMpisLauncherIsRefused) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    expect_refusal({{name, "3"}}, "started 3 tasks");
    expect_refusal(in_step({{name, "3"}, {"SLURM_PTY_PORT", "4000"}}), "started 3 tasks");
  }
}

TEST(Launch, ThatIsMeantPasses) {
  expect_pass({});
  expect_pass(in_step(), 8);
  expect_pass(in_step({{"WEFTFFT_INDEPENDENT_TASKS", "1"}}));
  expect_pass({{"SLURM_NTASKS", "8"}});                                      // A batch script
  expect_pass(in_step({{"SLURM_STEP_NUM_TASKS", "1"}}));                     // srun -n 1
  expect_pass(in_step({{"OMPI_COMM_WORLD_SIZE", "1"}, {"PMI_SIZE", "8"}}));  // Open MPI's mpirun -n 1
  expect_pass(in_step({{"PMI_SIZE", "1"}}));                                 // MPICH's mpirun -n 1
  expect_pass(in_step({{"SLURM_PTY_PORT", "4000"}}));                        // srun --pty bash
}

std::optional<int> local_rank_with(const Variables& variables) {
  const Launched launched(variables);
  return launcher_local_rank();
}

TEST(Launch, TheLocalRankIsTheInnermostLaunchers) {
  EXPECT_EQ(local_rank_with({}), std::nullopt);
  EXPECT_EQ(local_rank_with({{"SLURM_LOCALID", "-1"}, {"MPI_LOCALRANKID", "x"}}), std::nullopt);
  EXPECT_EQ(local_rank_with({{"SLURM_LOCALID", "3"}}), 3);
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID"})
    EXPECT_EQ(local_rank_with({{"SLURM_LOCALID", "0"}, {name, "2"}}), 2) << name;
}

}  // namespace
}  // namespace weft
