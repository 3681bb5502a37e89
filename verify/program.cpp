#include "verify/program.hpp"

#include <iostream>

#include "core/environment.hpp"
#include "verify/launched_ranks.hpp"
#include "verify/run_log.hpp"
#include "verify/scratch_cache.hpp"
#include "verify/supervisor.hpp"
#include "verify/worker.hpp"

namespace weft::verify {
namespace {

// Without a launcher this process starts no MPI, which would keep it from starting mpirun for its teams.
int run_alone(std::span<const char* const> arguments) {
  std::optional<Request> request = parse_request(arguments, {}, std::cout);
  if (!request) return kDone;
  if (!request->earlier_results.empty()) return report_on_earlier_results(*request);
  Selection& selection = request->selection;
  if (selection.wants_every_transport()) {
    const WorkerSetup worker{.setup = request->setup, .probes_transports = true};
    selection.transports = probe_machine(*request, selection.spread->ranks, worker).transports;
  }
  std::vector<Batch> batches = select_batches(selection);
  if (request->list) return list_cases(batches);

  const RunContext context(*request, {});
  RunLog log(context);
  const std::vector<char> is_pending = log.start(batches, {context.machine}, {context.build});
  batches = pending_batches(std::move(batches), is_pending);
  const ScratchCache cache(batches.size());
  for (Supervisor supervisor(context, std::move(batches)); !supervisor.is_done();) log.add(supervisor.step());
  return log.conclude();
}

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
  if (arguments[1] == kWorkerFlag) return serve(nullptr, device_for_case);

  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  const Communicator world(MPI_COMM_WORLD);
  const auto as_rank = [&] { return run_as_rank(arguments.subspan(2), world, device_for_case); };
  const int status =
      arguments[1] == kRankFlag ? status_of(as_rank, world.rank() == 0) : serve(&world, device_for_case);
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
  return status_of([&] { return launched_as_rank() ? supervise_rank(arguments) : run_alone(arguments); });
}

}  // namespace weft::verify
