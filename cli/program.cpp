#include "cli/program.hpp"

#include <fmt/ranges.h>

#include <cstdlib>
#include <iostream>
#include <weftfft/error.hpp>

#include "io/file_locks.hpp"
#include "io/temporary_file.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

// In one write, which mpirun passes on unbroken.
void report(const std::string& message) { std::cerr << fmt::format("weftfft: {}\n", message); }

// For a process with no other rank to tell. Returns the exit status.
int report_alone(const std::exception_ptr& failure) {
  const Failure verdict = Failure::of(failure);
  report(verdict.message);
  return verdict.exit_status();
}

// A barrier that a rank which has failed gives up after `patience`. Any other waits as long as it takes.
bool all_ranks_arrive(const Communicator& comm, bool has_failed, std::chrono::duration<double> patience) {
  bool arrived = false;
  failure_of([&] { arrived = comm.sleeping_barrier(has_failed ? patience.count() : INFINITY); });
  return arrived;
}

[[noreturn]] void abort_in_silence(const Communicator& comm, int status) {
  remove_temporary_files();
  MPI_Abort(comm.handle(), status);
  std::_Exit(status);
}

[[noreturn]] void abort_job(const Communicator& comm, const Failure& verdict) {
  report(fmt::format("On rank {}: {}", comm.rank(), verdict.message));
  abort_in_silence(comm, verdict.exit_status());
}

int run_to_the_end(const std::function<void(const Communicator&)>& body, std::chrono::milliseconds patience) {
  // The ending has its own communicator, where it cannot be taken for a call that the others still wait in.
  const Communicator ending(MPI_COMM_WORLD);
  const Communicator working(MPI_COMM_WORLD);
  const std::exception_ptr failure = failure_of([&] { body(working); });
  if (!all_ranks_arrive(ending, failure != nullptr, patience))
    abort_job(ending,
              failure ? Failure::of(failure) : Failure{.message = "The other ranks cannot be reached."});

  const std::exception_ptr shared = failure_of([&] { share_failure(ending, failure); });
  if (!shared) return 0;
  const Failure verdict = Failure::of(shared);
  if (ending.rank() == 0) report(verdict.message);
  ending.barrier();  // The first rank to exit has mpirun end the others.
  return verdict.exit_status();
}

}  // namespace

int run_program(int argc, char** argv, const std::function<void(const Communicator&, const Words&)>& body,
                std::chrono::milliseconds patience) {
  take_over_file_locks();
  // Kernels are compiled on several threads, none of which calls MPI.
  int threading = 0;
  if (MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) {
    report("MPI did not start.");
    return 1;
  }
  const Words arguments(argv + 1, argv + argc);
  const auto run = [&](const Communicator& comm) {
    remove_temporary_files_on_signals();
    require_same(comm, fmt::format("'{}'", fmt::join(arguments, " ")), "arguments");
    body(comm, arguments);
  };
  // The world's communicator refuses tasks that MPI did not join into one job.
  const std::exception_ptr bad_launch = failure_of([] { const Communicator world(MPI_COMM_WORLD); });
  const int status = bad_launch ? report_alone(bad_launch) : run_to_the_end(run, patience);
  return MPI_Finalize() == MPI_SUCCESS || status != 0 ? status : 1;
}

int run_without_mpi(int argc, char** argv, const std::function<void(const Words&)>& body) {
  take_over_file_locks();
  const std::exception_ptr failure = failure_of([&] { body({argv + 1, argv + argc}); });
  return failure ? report_alone(failure) : 0;
}

void FaultGuard::run(const std::function<void()>& work) const {
  if (failed_.size() == 1) return work();
  const std::exception_ptr failure = failure_of(work);
  if (!failure) return;
  const Failure verdict = Failure::of(failure);
  if (!all_ranks_arrive(failed_, true, patience_)) abort_job(failed_, verdict);
  if (failed_.rank() == 0) report(verdict.message);
  remove_temporary_files();
  failed_.barrier();  // The first rank to abort has mpirun end the others.
  abort_in_silence(failed_, verdict.exit_status());
}

}  // namespace weft::cli
