#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "core/stopwatch.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Says whether something has happened, after waiting for it no longer than the given time.
using Poll = std::function<bool(std::chrono::milliseconds)>;

/// Collective waits with one time limit, past which all ranks get a CommunicationError.
class TimedWait {
 public:
  /// `subject` names what is awaited, in that error.
  TimedWait(const Communicator& comm, std::string subject, std::chrono::duration<double> patience);

  /// Returns once `poll` says yes on all ranks, and throws on all once it throws on one. What a rank waits
  /// for may hang on one that has failed, so they keep asking each other.
  void wait(const Poll& poll) const;

  /// As together(), for work that may block for ever. It runs on a thread of its own, which a failure may
  /// leave behind, so it must own all that it uses, and call no MPI.
  void run(std::function<void()> work) const;

 private:
  const Communicator& comm_;
  std::string subject_;
  std::chrono::duration<double> patience_;
  Stopwatch running_;
};

}  // namespace weft
