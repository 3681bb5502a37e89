#pragma once

#include <cmath>
#include <functional>

#include "core/failure.hpp"

// A device may be waiting for another rank that has failed. So once a process has distributed plans, no wait
// of the host blocks: it polls, and lets a watch look for faults in between.
namespace weft {

class Watch {
 public:
  virtual ~Watch() = default;
  /// Looks for a fault. If there is one, it returns when all ranks know, and no stream is stuck any more.
  virtual void look() noexcept = 0;
  /// Whether such a fault is being dealt with.
  [[nodiscard]] virtual bool is_alarmed() const noexcept = 0;
};

/// The process has one watch at most, which is never destroyed. Null ends the watching.
void set_watch(Watch* watch);
bool is_watched();

/// For the watch, before it releases any stream. What those streams compute is void, so the waits that are
/// under way throw the fault, or else the next one does.
void announce_fault(const Failure& fault);
/// Throws an announced fault that nothing has thrown yet.
void raise_announced_fault();

/// To spin answers soonest. To sleep leaves the core to a CPU's kernels, or to other ranks.
enum class Pace { spin, sleep };
using Condition = std::function<bool()>;

/// Asks `is_done` until it says yes. False if `patience` seconds have passed first.
bool wait_until(const Condition& is_done, Pace pace, double patience = INFINITY);
/// The same, for destructors and collectives, which must run to their end: it throws no announced fault.
bool wait_quietly(const Condition& is_done, Pace pace, double patience = INFINITY);

}  // namespace weft
