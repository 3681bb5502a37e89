#pragma once

#include <memory>
#include <string>

#include "transpose/fault_monitor.hpp"

// The fault monitors of this process. Every wait polls them all, since one stream may hold the work of
// several communicators. MPI_Finalize polls them until all ranks have come to it.
namespace weft {

/// Collective. The monitor is polled until all its ranks have left it.
std::shared_ptr<FaultMonitor> start_monitor(MPI_Comm comm);

/// Polls now, and returns when no fault is being dealt with.
void look_for_faults() noexcept;

/// For a process that is about to end with an error. Tells the ranks that may be waiting for it.
void report_fatal_error(const std::string& message);

/// While it lives, this thread is within a call that uses MPI, so its waits may poll at any thread level.
class MpiCallScope {
 public:
  MpiCallScope();
  MpiCallScope(const MpiCallScope&) = delete;
  MpiCallScope& operator=(const MpiCallScope&) = delete;
  ~MpiCallScope();
};

}  // namespace weft
