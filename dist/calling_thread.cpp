#include "dist/calling_thread.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <thread>

#include "core/number_text.hpp"

namespace weft {
namespace {

// The ranks' first workers cannot be compared with anything. This pause lets threads that were started
// together show themselves, before one of them gets a result.
constexpr std::chrono::milliseconds kPauseForRivals{100};

// Unlike a std::thread::id, this is not given to a later thread.
std::uint64_t thread_serial() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t serial = ++count;
  return serial;
}

std::vector<pid_t> live_threads() {
  std::vector<pid_t> threads;
  std::error_code problem;
  for (std::filesystem::directory_iterator next("/proc/self/task", problem), end; !problem && next != end;
       next.increment(problem)) {
    if (const auto id = read_number<pid_t>(next->path().filename().native())) threads.push_back(*id);
  }
  return threads;
}

}  // namespace

CallingThread::CallingThread() : maker_(thread_serial()) {}

std::optional<std::uint64_t> CallingThread::admit() {
  const std::uint64_t caller = thread_serial();
  if (caller == maker_) return 0;
  if (caller == worker_) return workers_;
  if (std::ranges::count(contemporaries_, syscall(SYS_gettid)) > 0) return {};
  if (!worker_) std::this_thread::sleep_for(kPauseForRivals);
  contemporaries_ = live_threads();
  worker_ = caller;
  return ++workers_;
}

}  // namespace weft
