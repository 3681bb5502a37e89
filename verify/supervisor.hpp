#pragma once

#include <functional>
#include <vector>

#include "verify/capacity.hpp"
#include "verify/worker_link.hpp"

namespace weft::verify {

/// Where outcomes go, and who decides when to stop.
struct Observer {
  std::function<void(const Case&, const Outcome&)> record;
  /// Called many times a second. False ends the work; cases that are under way get no record.
  std::function<bool()> keep_going;
};

/// Runs the batches in worker processes, as many at a time as cores and memory allow, and never touches a
/// device itself. A failure of any sort costs only its own case: the next one gets a fresh worker.
void supervise(std::vector<Batch> batches, const WorkerLaunch& launch, const Capacity& capacity,
               const Observer& observer);

}  // namespace weft::verify
