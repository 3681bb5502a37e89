#pragma once

// CUDA, OpenCL and MPI do not survive fork(). The child has none of their threads, so it would wait for them
// for ever, and it shares their connections with the parent. Such a child therefore calls none of them: its
// calls throw, and its destructors leave the handles alone.
namespace weft {

/// Call before the first use of a back end. A child that was forked earlier may start its own.
void guard_against_fork();

/// Whether this process was forked from one that had called guard_against_fork().
bool is_forked_child() noexcept;

/// Throws DeviceError in such a process.
void refuse_forked_child();

}  // namespace weft
