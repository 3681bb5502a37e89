#include "verify/program.hpp"

#include <iostream>

#include "core/environment.hpp"
#include "core/launch.hpp"
#include "verify/launched_ranks.hpp"
#include "verify/run_log.hpp"
#include "verify/worker.hpp"

namespace weft::verify {
namespace {

// Turns an error into an exit status, and prints it if this process `speaks`.
int status_of(const std::function<int()>& work, bool speaks = true) {
  try {
    return work();
  } catch (const std::exception& error) {
    if (speaks) std::cerr << "weftfft-verify: " << error.what() << '\n';
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kBadUsage : kFailed;
  }
}

int run_as_child(std::span<const char* const> arguments, const DeviceForCase& device_for_case) try {
  start_as_child();
  if (arguments[1] == kWorkerFlag) return serve({}, device_for_case);

  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  const Communicator world(MPI_COMM_WORLD);
  const auto as_rank = [&] { return run_as_rank(arguments.subspan(2), world, device_for_case); };
  const int status =
      arguments[1] == kRankFlag ? status_of(as_rank, world.rank() == 0) : serve(world, device_for_case);
  // Before MPI_Finalize, after which a launcher may end this rank for another's exit status.
  std::cout.flush();
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  exit_with_error(error);
}

}  // namespace

int run_program(std::span<const char* const> arguments, const DeviceForCase& device_for_case) {
  const bool is_worker =
      arguments.size() == 2 && (arguments[1] == kWorkerFlag || arguments[1] == kTeamWorkerFlag);
  const bool is_rank = arguments.size() > 2 && arguments[1] == kRankFlag;
  if (is_worker || is_rank) return run_as_child(arguments, device_for_case);
  return status_of([&] {
    if (launched_as_rank()) return supervise_rank(arguments);
    check_launch(1);
    // Without a launcher this process starts no MPI, which would keep it from starting mpirun for its teams.
    return run_as_rank(arguments, {}, {});
  });
}

}  // namespace weft::verify
