#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "dist/links.hpp"
#include "transpose/fault_monitor.hpp"

namespace weft {

/// A job's calls, as its fault monitor sees them. The arguments must outlive it.
class WatchedCalls final : private FaultMonitor::Work {
 public:
  /// A lone rank has no monitor. `on_fault` hears of the fault that ends the job, on any thread.
  WatchedCalls(FaultMonitor* monitor, const Runner& runner, Links& links,
               std::function<void(const Failure&)> on_fault);
  WatchedCalls(const WatchedCalls&) = delete;
  WatchedCalls& operator=(const WatchedCalls&) = delete;
  /// Waits for the last call.
  ~WatchedCalls() override;

  /// If `work` fails here, or the wait for another rank does, all ranks get that fault.
  void queue(const std::function<void()>& work);

 private:
  [[nodiscard]] bool is_done() override;
  [[nodiscard]] bool stop_receiving() override { return links_.stop_receiving(); }
  void mark_failed(const Failure& fault) override;
  [[nodiscard]] bool release() override;

  FaultMonitor* monitor_;
  const Runner& runner_;
  Links& links_;
  std::function<void(const Failure&)> on_fault_;
  /// Counts of calls. A device that fails later does no harm to the ones that it has finished.
  std::atomic<Index> begun_ = 0;
  std::atomic<Index> queued_ = 0;
  Index finished_ = 0;
  std::atomic<bool> has_failed_ = false;
  Failure fault_;
};

}  // namespace weft
