#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace weft {

/// Decides which threads may call a distributed plan, and numbers them alike on all ranks.
///
/// Nothing tells which thread of one rank belongs with which of another, so two that race for a plan would
/// get each other's data. The thread that made the plan is known, since making it is collective. Beside it,
/// the plan admits one worker at a time, and a next one only if that was started after the last had called.
class CallingThread {
 public:
  /// For the thread that makes the plan.
  CallingThread();

  /// 0 for the maker, and from 1 up for the workers. Nothing for a thread that may have raced another.
  /// Calls must not overlap.
  std::optional<std::uint64_t> admit();

 private:
  std::uint64_t maker_;
  std::optional<std::uint64_t> worker_;
  std::uint64_t workers_ = 0;
  /// The threads that were alive at the worker's first call.
  std::vector<pid_t> contemporaries_;
};

}  // namespace weft
