#include "transpose/monitors.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "device/watch.hpp"

namespace weft {
namespace {

using Monitor = std::shared_ptr<FaultMonitor>;

// A healthy job seldom waits so long for a rank, and so seldom sends a word of it.
constexpr double kSecondsBeforeTelling = 1;
// By then, word has come from a rank that waits no longer.
constexpr double kSecondsAwaited = 5;

thread_local int mpi_call_depth = 0;

int world_rank() {
  int rank = 0;
  check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank), "MPI_Comm_rank");
  return rank;
}

// With MPI_THREAD_SERIALIZED, even the main thread cannot know that no other is within MPI.
bool may_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  if (mpi_call_depth > 0) return true;
  if (MPI_Query_thread(&level) != MPI_SUCCESS || MPI_Is_thread_main(&is_main) != MPI_SUCCESS) return false;
  return level == MPI_THREAD_MULTIPLE || (level != MPI_THREAD_SERIALIZED && is_main != 0);
}

class Monitors final : public Watch {
 public:
  // Never destroyed, since MPI_Finalize may come from the destructor of a static.
  static Monitors& instance() {
    static auto* const all = new Monitors;
    return *all;
  }

  void add(const Monitor& monitor) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(sees_finalize_, true)) call_at_finalize();
    monitors_.push_back(monitor);
    set_watch(this);
  }

  [[nodiscard]] std::vector<Monitor> all() const {
    const std::scoped_lock lock(mutex_);
    return monitors_;
  }

  void look() noexcept override {
    const bool may_poll = may_call_mpi();
    poll_for(INFINITY, [&] {
      if (may_poll) poll();
      return !is_alarmed();
    });
  }

  [[nodiscard]] bool is_alarmed() const noexcept override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(monitors_, &FaultMonitor::is_alarmed);
  }

 private:
  void poll() {
    const std::vector<Monitor> polled = all();
    for (const Monitor& monitor : polled) monitor->poll();
    const std::scoped_lock lock(mutex_);
    std::erase_if(monitors_, [](const Monitor& monitor) { return monitor->has_ended(); });
  }

  void poll_to_the_end() {
    Stopwatch awaited;
    poll_for(INFINITY, [&] {
      poll();
      const std::vector<Monitor> left = all();
      if (std::ranges::none_of(left, &FaultMonitor::is_awaited)) awaited = {};
      if (awaited.seconds() > kSecondsAwaited)
        abort_job(fmt::format("Rank {} has called MPI_Finalize, and others wait for it to make a plan.",
                              world_rank()));
      return left.empty();
    });
  }

  // MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while all of MPI still works.
  static void call_at_finalize() {
    const auto finalize = [](MPI_Comm, int, void*, void*) {
      const MpiCallScope scope;
      for (const Monitor& monitor : instance().all())
        monitor->leave("The rank has called MPI_Finalize, while others still call a plan or make one.");
      instance().poll_to_the_end();
      set_watch(nullptr);
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize, &key, nullptr),
              "MPI_Comm_create_keyval");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "MPI_Comm_set_attr");
  }

  mutable std::mutex mutex_;
  std::vector<Monitor> monitors_;
  bool sees_finalize_ = false;
};

// Before a communicator has a monitor, only MPI_COMM_WORLD reaches its ranks. A rank that ends with an error
// sends an empty message there, with a tag that programs are unlikely to use.
int last_resort_tag() {
  const int* largest = nullptr;
  int is_there = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest), &is_there),
            "MPI_Comm_get_attr");
  return *largest - 7717;
}

// A barrier cannot be given up, so a rank that will never enter it ends the job.
void await_all_ranks(MPI_Comm comm) {
  const int tag = last_resort_tag();
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(comm, &request), "MPI_Ibarrier");
  const auto all_are_there = [&] {
    int is_there = 0;
    int bytes = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &is_there, &status), "MPI_Iprobe");
    if (is_there != 0) check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes), "MPI_Get_count");
    if (is_there != 0 && bytes == 0 && translate_rank(MPI_COMM_WORLD, status.MPI_SOURCE, comm)) {
      abort_job(fmt::format("Rank {} has ended with an error, and others wait for it to make a plan.",
                            status.MPI_SOURCE));
    }
    return is_complete(request);
  };
  if (wait_quietly(all_are_there, Pace::spin, kSecondsBeforeTelling)) return;

  // A rank in MPI_Finalize still listens to the monitors of other communicators. Each rank tells the next
  // one, so if any has left, one that has left is told.
  int me = 0;
  int ranks = 1;
  check_mpi(MPI_Comm_rank(comm, &me), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(comm, &ranks), "MPI_Comm_size");
  const std::vector<Monitor> others = Monitors::instance().all();
  for (const Monitor& monitor : others) monitor->tell_waiting(comm, (me + 1) % ranks, true);
  wait_quietly(all_are_there, Pace::spin);
  for (const Monitor& monitor : others) monitor->tell_waiting(comm, (me + 1) % ranks, false);
}

}  // namespace

MpiCallScope::MpiCallScope() { ++mpi_call_depth; }
MpiCallScope::~MpiCallScope() { --mpi_call_depth; }

Monitor start_monitor(MPI_Comm comm) {
  const MpiCallScope scope;
  await_all_ranks(comm);
  look_for_faults();  // This also frees the monitors that have ended.
  const Monitor monitor = std::make_shared<FaultMonitor>(comm);
  Monitors::instance().add(monitor);
  return monitor;
}

void look_for_faults() noexcept {
  if (is_watched()) Monitors::instance().look();
}

void report_fatal_error(const std::string& message) {
  require_mpi();
  const MpiCallScope scope;
  const int me = world_rank();
  int ranks = 1;
  check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &ranks), "MPI_Comm_size");
  for (const Monitor& monitor : Monitors::instance().all()) monitor->report({Failure::Kind::other, message});
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank == me) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(nullptr, 0, MPI_BYTE, rank, last_resort_tag(), MPI_COMM_WORLD, &request),
              "MPI_Isend");
    check_mpi(MPI_Request_free(&request), "MPI_Request_free");
  }
  look_for_faults();
}

}  // namespace weft
