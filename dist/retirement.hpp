#pragma once

#include "transpose/communicator.hpp"

// A destructor does not wait for other ranks to destroy their plans. So NCCL's communicators, and memory that
// peers have mapped by handles, outlast it in a retired job. That is freed here, or when the process ends.
namespace weft {

/// Collective. Frees the jobs that all their ranks have retired, if those ranks are all in `world`.
void free_retired_jobs(const Communicator& world);

}  // namespace weft
