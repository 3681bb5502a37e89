#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "device/driver.hpp"
#include "transpose/fault_monitor.hpp"

namespace weft {

/// Matches the calls of all the plans that were made on one communicator. Their ranks meet on one duplicate
/// of it, so ranks that have entered different plans find that out, and do not wait for each other for ever.
///
/// Threads may call different plans at once. Their reductions then take turns, and a plan goes ahead once
/// every rank has a thread in it.
class CallOrder {
 public:
  using Words = std::array<std::int64_t, 8>;
  /// Stands for the making of a plan, which is a step in the same order.
  static constexpr int kMaking = 0;

  /// Collective. The one that belongs to the caller's communicator, which keeps it as an attribute. Null for
  /// one rank.
  static std::shared_ptr<CallOrder> of(MPI_Comm comm);

  /// Collective. `patience` bounds the wait for another thread while the ranks are in different plans.
  explicit CallOrder(MPI_Comm comm, std::chrono::milliseconds patience = std::chrono::seconds(30));

  CallOrder(const CallOrder&) = delete;
  CallOrder& operator=(const CallOrder&) = delete;
  ~CallOrder();

  [[nodiscard]] FaultMonitor& monitor() const { return *monitor_; }
  /// NCCL's kernels wait for other ranks, so two that start in different orders can deadlock. The plans of a
  /// communicator therefore queue them on one stream.
  [[nodiscard]] std::shared_ptr<SideStream> nccl_stream(const Device& device);

  /// Collective. As the function begin_making(), for the communicator that this belongs to.
  Communicator begin_making();

  /// A number for a new plan. Plans are made collectively, so it is the same on all ranks.
  int add_plan();

  /// Collective. Waits until all ranks are in a call of this plan, which takes one small reduction, and runs
  /// `then` with each word's largest value. No other thread's call comes between, so all ranks queue their
  /// work in one order. Throws UsageError on all ranks if they are in different plans, which the message
  /// names by their `title`.
  void meet(int plan, const std::string& title, const Words& mine,
            const std::function<void(const Words&)>& then);

 private:
  /// These two are collective, and are for the thread whose turn it is.
  std::optional<Words> reduce(int plan, const Words& mine);
  std::optional<int> plan_that_all_await(int plan, const std::string& title);
  void note_thread();

  std::shared_ptr<FaultMonitor> monitor_;
  Communicator comm_;
  std::chrono::milliseconds patience_;
  /// Since when every reduction has found different plans.
  std::optional<std::chrono::steady_clock::time_point> stalled_since_;

  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int plans_ = 0;
  std::map<const Driver*, std::weak_ptr<SideStream>> nccl_streams_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  bool has_other_threads_ = false;
  /// The plans in which a thread of this rank waits.
  std::vector<int> awaited_;
  bool is_reducing_ = false;
  /// Set when the ranks have agreed whose turn is next.
  std::optional<int> next_plan_;
};

/// Collective. The first step in making anything on the caller's communicator: a rank that has failed, exited
/// or called a plan instead is an error here, and no hang. Returns a duplicate.
Communicator begin_making(MPI_Comm comm);

}  // namespace weft
