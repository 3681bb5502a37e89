#include "cli/ending.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <iostream>
#include <new>
#include <thread>
#include <weftfft/error.hpp>

#include "io/temporary_file.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

[[noreturn]] void abort_in_silence(const Communicator& comm, int status) {
  remove_temporary_files();
  MPI_Abort(comm.handle(), status);
  std::_Exit(status);
}

}  // namespace

Verdict verdict_on(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    return {2, error.what()};
  } catch (const MemoryError& error) {
    return {3, error.what()};
  } catch (const std::bad_alloc&) {
    return {3, "The host is out of memory."};
  } catch (const std::exception& error) {
    return {1, error.what()};
  }
}

// In one write, which mpirun passes on unbroken.
void report(const std::string& message) { std::cerr << fmt::format("weftfft: {}\n", message); }

bool all_ranks_arrive(const Communicator& comm, bool has_failed, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  MPI_Request barrier = MPI_REQUEST_NULL;
  if (MPI_Ibarrier(comm.handle(), &barrier) != MPI_SUCCESS) return false;
  while (!has_failed || std::chrono::steady_clock::now() < deadline) {
    int arrived = 0;
    if (MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
    if (arrived != 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

void abort_job(const Communicator& comm, const Verdict& verdict) {
  report(fmt::format("On rank {}: {}", comm.rank(), verdict.message));
  abort_in_silence(comm, verdict.status);
}

void FaultGuard::run(const std::function<void()>& work) const {
  if (failed_.size() == 1) return work();
  const std::exception_ptr failure = failure_of(work);
  if (!failure) return;
  const Verdict verdict = verdict_on(failure);
  if (!all_ranks_arrive(failed_, true, patience_)) abort_job(failed_, verdict);
  if (failed_.rank() == 0) report(verdict.message);
  remove_temporary_files();
  failed_.barrier();  // The first rank to abort has mpirun end the others.
  abort_in_silence(failed_, verdict.status);
}

}  // namespace weft::cli
