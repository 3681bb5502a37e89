#pragma once

#include <memory>

#include "device/driver.hpp"

namespace weft {

/// A CPU's OpenCL driver with peer access through the host's shared memory, so that the `peer` transport's
/// graphs, offsets and flags run where there is no GPU. The real driver must outlive it. With `has_pointers`,
/// MPI and the stand-in for NCCL can send from its memory too.
std::shared_ptr<Driver> with_host_peers(Driver& real, bool has_pointers = false);

}  // namespace weft
