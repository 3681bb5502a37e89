#include "dist/watched_calls.hpp"

#include <tuple>
#include <utility>

#include "device/watch.hpp"
#include "transpose/monitors.hpp"

namespace weft {

WatchedCalls::WatchedCalls(FaultMonitor* monitor, const Runner& runner, Links& links,
                           std::function<void(const Failure&)> on_fault)
    : monitor_(monitor), runner_(runner), links_(links), on_fault_(std::move(on_fault)) {
  if (monitor_ != nullptr) monitor_->add(*this);
}

WatchedCalls::~WatchedCalls() {
  if (monitor_ == nullptr) return;
  runner_.settle();
  // The device may be idle because it has failed, and then others still wait for it.
  if (failure_of([&] { std::ignore = runner_.is_done(); })) look_for_faults();
  monitor_->remove(*this);
}

void WatchedCalls::queue(const std::function<void()>& work) {
  ++begun_;
  const std::exception_ptr failure = failure_of(work);
  ++queued_;
  if (!failure) return;
  if (monitor_ == nullptr) {
    mark_failed(Failure::of(failure));
    std::rethrow_exception(failure);
  }
  if (!has_failed_) monitor_->report(Failure::of(failure));
  look_for_faults();
  raise_announced_fault();
  fault_.raise();
}

bool WatchedCalls::is_done() {
  if (finished_ == begun_) return true;
  const Index queued = queued_;
  links_.check_network();
  if (runner_.is_done()) finished_ = queued;
  return finished_ == begun_;
}

void WatchedCalls::mark_failed(const Failure& fault) {
  fault_ = fault;
  has_failed_ = true;
  on_fault_(fault);
}

// A call that is still being queued is not the runner's last yet. Its thread waits, and polls, or it fails.
bool WatchedCalls::release() {
  const bool is_idle = runner_.is_idle() && !links_.awaits_peers();
  const bool has_aborted = links_.abort_messages();
  if (!is_idle || begun_ != queued_) links_.release_flags();
  return is_idle && has_aborted;
}

}  // namespace weft
