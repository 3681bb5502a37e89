#include "core/fork_guard.hpp"

#include <pthread.h>

#include "core/descriptor.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// Written only while the child has one thread.
bool was_forked = false;

}  // namespace

void guard_against_fork() {
  refuse_forked_child();
  static const int status = pthread_atfork(nullptr, nullptr, [] { was_forked = true; });
  if (status != 0) fail<MemoryError>("pthread_atfork failed: {}.", system_message(status));
}

bool is_forked_child() noexcept { return was_forked; }

void refuse_forked_child() {
  if (!was_forked) return;
  throw DeviceError(
      "This process was made by fork() after weftfft had started CUDA or OpenCL, which do not work in such a "
      "child. Start workers with `spawn`, as in multiprocessing.get_context(\"spawn\") or posix_spawn(), or "
      "fork them before the first use of weftfft.");
}

}  // namespace weft
