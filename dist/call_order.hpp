#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "transpose/communicator.hpp"

namespace weft {

/// Matches the calls of all the plans that were made on one communicator. Their ranks meet on one duplicate
/// of it, so ranks that have entered different plans find that out, and do not wait for each other for ever.
///
/// Threads may call different plans at once. Their reductions then take turns, and a plan goes ahead once
/// every rank has a thread in it.
class CallOrder {
 public:
  /// Bits to be combined by OR.
  using Words = std::array<std::uint64_t, 8>;

  /// Collective. The one that belongs to the caller's communicator, which keeps it as an attribute.
  static std::shared_ptr<CallOrder> of(MPI_Comm comm);

  /// Collective. `patience` bounds the wait for another thread while the ranks are in different plans.
  explicit CallOrder(MPI_Comm comm, std::chrono::milliseconds patience = std::chrono::seconds(30));

  /// A number for a new plan. Plans are made collectively, so it is the same on all ranks.
  int add_plan();

  /// Collective. Waits until all ranks are in a call of this plan, and returns the OR of their words. That
  /// takes one small reduction. Throws UsageError on all ranks if they are in different plans, which the
  /// message names by their `title`.
  Words meet(int plan, const std::string& title, const Words& mine);

 private:
  /// These two are collective, and are for the thread whose turn it is.
  std::optional<Words> reduce(int plan, const Words& mine);
  std::optional<int> plan_that_all_await(int plan, const std::string& title);
  void note_thread();

  Communicator comm_;
  std::chrono::milliseconds patience_;
  /// Since when every reduction has found different plans.
  std::optional<std::chrono::steady_clock::time_point> stalled_since_;

  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int plans_ = 0;
  std::thread::id first_thread_ = std::this_thread::get_id();
  bool has_other_threads_ = false;
  /// The plans in which a thread of this rank waits.
  std::vector<int> awaited_;
  bool is_reducing_ = false;
  /// Set when the ranks have agreed whose turn is next.
  std::optional<int> next_plan_;
};

}  // namespace weft
