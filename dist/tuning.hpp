#pragma once

#include "dist/job.hpp"

namespace weft {

/// Collective. Starts a job whose calls are ordered with those of the caller's other jobs on `comm`. With
/// `tune`, it is the one that was fastest when the candidates were timed, now or by an earlier run.
detail::JobHandle start_job(const Device& device, MPI_Comm comm, const Communicator& world,
                            const Request& request);
/// The same with that communicator's order of calls.
detail::JobHandle start_job(const Device& device, const std::shared_ptr<CallOrder>& order,
                            const Communicator& world, const Request& request);

}  // namespace weft
