#include "device/watch.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "core/fork_guard.hpp"
#include "core/stopwatch.hpp"

namespace weft {
namespace {

// Most waits end sooner, and then cost nothing more than their own polling.
constexpr double kSecondsBetweenLooks = 5e-3;
// Past this, a spinning thread gives way to ranks that share its core.
constexpr double kSecondsBeforeYielding = 50e-6;

std::atomic<Watch*> the_watch = nullptr;

struct Announcements {
  std::mutex mutex;
  Failure last;
  std::atomic<int> count = 0;
  std::atomic<bool> is_pending = false;
};

// Never destroyed, since static plans wait in their destructors.
Announcements& announcements() {
  static auto* const all = new Announcements;
  return *all;
}

Watch* current_watch() { return is_forked_child() ? nullptr : the_watch.load(); }

void raise_fault_since(int count) {
  Announcements& all = announcements();
  if (!all.is_pending && all.count == count) return;
  const std::scoped_lock lock(all.mutex);
  all.is_pending = false;
  all.last.raise();
}

}  // namespace

void set_watch(Watch* watch) { the_watch = watch; }
bool is_watched() { return current_watch() != nullptr; }

void announce_fault(const Failure& fault) {
  Announcements& all = announcements();
  const std::scoped_lock lock(all.mutex);
  all.last = fault;
  all.is_pending = true;
  ++all.count;
}

void raise_announced_fault() { raise_fault_since(announcements().count); }

bool wait_quietly(const Condition& is_done, Pace pace, double patience) {
  const Stopwatch waited;
  for (double next_look = kSecondsBetweenLooks; !is_done();) {
    const double seconds = waited.seconds();
    if (seconds >= patience) return false;
    if (Watch* const watch = seconds >= next_look ? current_watch() : nullptr) {
      watch->look();
      next_look = seconds + kSecondsBetweenLooks;
    } else if (pace == Pace::sleep) {
      nap_after(seconds);
    } else if (seconds > kSecondsBeforeYielding) {
      std::this_thread::yield();
    }
  }
  return true;
}

bool wait_until(const Condition& is_done, Pace pace, double patience) {
  const int faults_before = announcements().count;
  bool has_ended = false;
  const std::exception_ptr failure = failure_of([&] { has_ended = wait_quietly(is_done, pace, patience); });
  // Other ranks must hear of a fault here. And during an alarm, a stream may have run on without its data.
  if (Watch* const watch = current_watch(); watch != nullptr && (failure || watch->is_alarmed()))
    watch->look();
  raise_fault_since(faults_before);
  if (failure) std::rethrow_exception(failure);
  return has_ended;
}

}  // namespace weft
