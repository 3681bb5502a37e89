#pragma once

#include <functional>

namespace weft {

/// Puts work of the host into an OpenCL queue, as a GPU's streams hold waits for flags and NCCL's kernels.
/// Once the queue's earlier work has ended, another thread calls `step` until it returns true. The queue's
/// later work waits for that, and the caller does not.
void queue_host_step(void* queue, std::function<bool()> step);

}  // namespace weft
