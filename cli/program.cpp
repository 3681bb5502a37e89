#include "cli/program.hpp"

#include <fmt/ranges.h>

#include <exception>
#include <string>

#include "core/fail.hpp"
#include "io/file_locks.hpp"
#include "io/temporary_file.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

int run_to_the_end(const ProgramBody& body, const std::vector<std::string>& arguments,
                   std::chrono::milliseconds patience) {
  // The ending has its own communicator, where it cannot be taken for a call that the others still wait in.
  const Communicator ending(MPI_COMM_WORLD);
  const Communicator working(MPI_COMM_WORLD);
  std::exception_ptr failure;
  try {
    remove_temporary_files_on_signals();
    require_same(working, fmt::format("'{}'", fmt::join(arguments, " ")), "arguments");
    body(working, arguments);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (!all_ranks_arrive(ending, failure != nullptr, patience)) {
    abort_job(ending, failure ? verdict_on(failure) : Verdict{1, "The other ranks cannot be reached."});
  }

  try {
    share_failure(ending, failure);
    return 0;
  } catch (const Error&) {
    const Verdict verdict = verdict_on(std::current_exception());
    if (ending.rank() == 0) report(verdict.message);
    ending.barrier();  // The first rank to exit has mpirun end the others.
    return verdict.status;
  }
}

}  // namespace

int run_program(int argc, char** argv, const ProgramBody& body, std::chrono::milliseconds patience) {
  take_over_file_locks();
  // Kernels are compiled on several threads, none of which calls MPI.
  int threading = 0;
  if (MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) {
    report("MPI did not start.");
    return 1;
  }
  const int status = run_to_the_end(body, {argv + 1, argv + argc}, patience);
  return MPI_Finalize() == MPI_SUCCESS || status != 0 ? status : 1;
}

}  // namespace weft::cli
