#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "transpose/communicator.hpp"

// How a program starts and ends. A failure becomes one message on stderr and an exit status, whatever the
// other ranks are doing.
namespace weft::cli {

/// The arguments after the program's name.
using Words = std::vector<std::string>;

/// How long a rank that has failed waits for the others, which may be waiting for it.
inline constexpr std::chrono::seconds kPatience{10};

/// All of a `main`: starts MPI, runs the body on every rank, and returns the exit status, which is the same
/// on all. A rank that fails alone waits `patience` for the others, and then aborts the job.
int run_program(int argc, char** argv, const std::function<void(const Communicator&, const Words&)>& body,
                std::chrono::milliseconds patience = kPatience);
int run_without_mpi(int argc, char** argv, const std::function<void(const Words&)>& body);

/// For work in which devices wait for each other. After a fault in it, a destructor that frees device memory
/// or closes a shared file may wait for ever, so a job of several ranks is aborted before any runs.
class FaultGuard {
 public:
  /// Collective.
  explicit FaultGuard(const Communicator& comm, std::chrono::milliseconds patience = kPatience)
      : failed_(comm.handle()), patience_(patience) {}

  /// Sends no message unless `work` throws.
  void run(const std::function<void()>& work) const;

 private:
  /// Only ranks that have failed meet here.
  Communicator failed_;
  std::chrono::milliseconds patience_;
};

}  // namespace weft::cli
