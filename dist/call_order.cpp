#include "dist/call_order.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/monitors.hpp"

namespace weft {
namespace {

using Attribute = std::shared_ptr<CallOrder>;

int delete_attribute(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
  delete static_cast<Attribute*>(attribute);
  return MPI_SUCCESS;
}

int make_attribute_key() {
  int key = MPI_KEYVAL_INVALID;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_attribute, &key, nullptr),
            "MPI_Comm_create_keyval");
  return key;
}

// Collective. The lowest number that is in every rank's list.
std::optional<int> lowest_in_all(const Communicator& comm, const std::vector<int>& mine) {
  constexpr int kNone = std::numeric_limits<int>::max();
  for (int candidate = 0;;) {
    int lowest = kNone;
    for (const int number : mine) {
      if (number >= candidate) lowest = std::min(lowest, number);
    }
    const auto [least, most] = std::ranges::minmax(comm.gather(lowest));
    if (most == kNone) return {};
    if (least == most) return most;
    candidate = most;
  }
}

}  // namespace

std::shared_ptr<CallOrder> CallOrder::of(MPI_Comm comm) {
  require_usable(comm);
  int ranks = 1;
  check_mpi(MPI_Comm_size(comm, &ranks), "MPI_Comm_size");
  if (ranks == 1) return nullptr;
  static const int key = make_attribute_key();
  void* found = nullptr;
  int is_there = 0;
  check_mpi(MPI_Comm_get_attr(comm, key, static_cast<void*>(&found), &is_there), "MPI_Comm_get_attr");
  if (is_there != 0) return *static_cast<Attribute*>(found);
  auto attribute = std::make_unique<Attribute>(std::make_shared<CallOrder>(comm));
  check_mpi(MPI_Comm_set_attr(comm, key, attribute.get()), "MPI_Comm_set_attr");
  return *attribute.release();
}

CallOrder::CallOrder(MPI_Comm comm, std::chrono::milliseconds patience)
    : monitor_(start_monitor(comm)), comm_(comm), patience_(patience) {}

CallOrder::~CallOrder() {
  monitor_->leave(
      "The rank has destroyed its plans and freed their communicator, while others still call one.");
  look_for_faults();
}

std::shared_ptr<SideStream> CallOrder::nccl_stream(const Device& device) {
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<SideStream>& entry = nccl_streams_[&driver_of(device)];
  std::shared_ptr<SideStream> stream = entry.lock();
  if (!stream) entry = stream = driver_of(device).make_side_stream();
  return stream;
}

void CallOrder::note_thread() {
  if (std::this_thread::get_id() != first_thread_) has_other_threads_ = true;
}

int CallOrder::add_plan() {
  const std::scoped_lock lock(mutex_);
  note_thread();
  return ++plans_;
}

void CallOrder::meet(int plan, const std::string& title, const Words& mine,
                     const std::function<void(const Words&)>& then) {
  const MpiCallScope scope;
  std::unique_lock lock(mutex_);
  note_thread();
  awaited_.push_back(plan);
  std::optional<Words> all;
  std::exception_ptr failure;
  while (!all && !failure) {
    turn_ended_.wait(lock, [&] { return !is_reducing_ && next_plan_.value_or(plan) == plan; });
    is_reducing_ = true;
    lock.unlock();
    std::optional<int> next;
    failure = failure_of([&] {
      all = reduce(plan, mine);
      if (all) return then(*all);
      next = plan_that_all_await(plan, title);
    });
    lock.lock();
    is_reducing_ = false;
    next_plan_ = next;
    turn_ended_.notify_all();
  }
  std::erase(awaited_, plan);
  if (failure) std::rethrow_exception(failure);
}

// Nothing if the ranks are in different plans.
std::optional<CallOrder::Words> CallOrder::reduce(int plan, const Words& mine) {
  FaultMonitor::Words words{plan, -plan};
  std::ranges::copy(mine, words.begin() + 2);
  words = monitor_->meet(words);
  if (words[0] != -words[1]) return {};
  stalled_since_.reset();
  Words all{};
  std::ranges::copy(words.begin() + 2, words.end(), all.begin());
  return all;
}

// Nothing if there is none yet, and another thread may still come.
std::optional<int> CallOrder::plan_that_all_await(int plan, const std::string& title) {
  std::unique_lock lock(mutex_);
  const std::vector<int> awaited = awaited_;
  const bool has_other_threads = has_other_threads_;
  lock.unlock();
  if (const std::optional<int> shared = lowest_in_all(comm_, awaited)) return shared;

  const auto now = std::chrono::steady_clock::now();
  if (!stalled_since_) stalled_since_ = now;
  const bool is_alone = !has_other_threads || provided_thread_level() != MPI_THREAD_MULTIPLE;
  if (!comm_.all(is_alone) && comm_.all(now - *stalled_since_ < patience_)) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return {};
  }
  stalled_since_.reset();
  const auto [first, rank, other] =
      first_difference(comm_, plan == kMaking ? title : fmt::format("plan {} ({})", plan, title));
  fail<UsageError>(
      "The ranks call their plans in different orders: rank 0 called {}, and rank {} called {}. Plans count "
      "from 1, in the order in which they were made on the communicator. Make the same calls in the same "
      "order on all ranks.",
      first, rank, other);
}

// No other thread uses the communicator while it is duplicated.
Communicator CallOrder::begin_making() {
  require_mpi();
  raise_announced_fault();
  std::optional<Communicator> duplicate;
  meet(kMaking, "a constructor", {}, [&](const Words&) { duplicate.emplace(comm_.handle()); });
  return std::move(duplicate).value();
}

Communicator begin_making(MPI_Comm comm) {
  if (const std::shared_ptr<CallOrder> order = CallOrder::of(comm)) {
    raise_announced_fault();
    order->meet(CallOrder::kMaking, "a constructor", {}, [](const CallOrder::Words&) {});
  }
  return Communicator(comm);
}

}  // namespace weft
