#pragma once

#include <algorithm>

#include "core/stopwatch.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Collective. Times stretches of work that all ranks start together.
class LapTimer {
 public:
  explicit LapTimer(const Communicator& comm) : comm_(comm) { restart(); }

  /// The seconds that the slowest rank has taken since the last lap.
  double lap() {
    const double slowest = std::ranges::max(comm_.gather(lap_.seconds()));
    restart();
    return slowest;
  }

  void restart() {
    comm_.barrier();
    lap_ = {};
  }

 private:
  const Communicator& comm_;
  Stopwatch lap_;
};

}  // namespace weft
