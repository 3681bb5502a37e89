#include "dist/call_order.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "transpose/agreement.hpp"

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

bool threads_may_call_mpi_at_once() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level), "MPI_Query_thread");
  return level == MPI_THREAD_MULTIPLE;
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
  static const int key = make_attribute_key();
  void* found = nullptr;
  int is_there = 0;
  check_mpi(MPI_Comm_get_attr(comm, key, static_cast<void*>(&found), &is_there), "MPI_Comm_get_attr");
  if (is_there != 0) return *static_cast<Attribute*>(found);
  auto attribute = std::make_unique<Attribute>(std::make_shared<CallOrder>(comm));
  check_mpi(MPI_Comm_set_attr(comm, key, attribute.get()), "MPI_Comm_set_attr");
  return *attribute.release();
}

CallOrder::CallOrder(MPI_Comm comm, std::chrono::milliseconds patience) : comm_(comm), patience_(patience) {}

void CallOrder::note_thread() {
  if (std::this_thread::get_id() != first_thread_) has_other_threads_ = true;
}

int CallOrder::add_plan() {
  const std::scoped_lock lock(mutex_);
  note_thread();
  return ++plans_;
}

CallOrder::Words CallOrder::meet(int plan, const std::string& title, const Words& mine) {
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
      if (!all) next = plan_that_all_await(plan, title);
    });
    lock.lock();
    is_reducing_ = false;
    next_plan_ = next;
    turn_ended_.notify_all();
  }
  std::erase(awaited_, plan);
  if (failure) std::rethrow_exception(failure);
  return *all;
}

// Nothing if the ranks are in different plans: a bit is then set in the OR of the numbers and in that of
// their complements.
std::optional<CallOrder::Words> CallOrder::reduce(int plan, const Words& mine) {
  struct {
    std::uint64_t number;
    std::uint64_t complement;
    Words words;
  } message{static_cast<std::uint64_t>(plan), ~static_cast<std::uint64_t>(plan), mine};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &message, static_cast<int>(2 + mine.size()), MPI_UINT64_T, MPI_BOR,
                          comm_.handle()),
            "MPI_Allreduce");
  if ((message.number & message.complement) != 0) return {};
  stalled_since_.reset();
  return message.words;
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
  const bool is_alone = !has_other_threads || !threads_may_call_mpi_at_once();
  if (!comm_.all(is_alone) && comm_.all(now - *stalled_since_ < patience_)) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return {};
  }
  stalled_since_.reset();
  const auto [first, rank, other] = first_difference(comm_, fmt::format("plan {} ({})", plan, title));
  fail<UsageError>(
      "The ranks call their plans in different orders: rank 0 called {}, and rank {} called {}. Plans count "
      "from 1, in the order in which they were made on the communicator. Make the same calls in the same "
      "order on all ranks.",
      first, rank, other);
}

}  // namespace weft
