#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <iostream>

#include "core/stopwatch.hpp"

namespace {

// The ranks after the first speak only of their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << rank_ << ": " << result << '\n';
  }

 private:
  int rank_;
};

// Polls that follow each other at once belong to one wait.
void nap() {
  constexpr double kLongestPoll = 20e-6;
  thread_local weft::Stopwatch waiting;
  thread_local weft::Stopwatch awake;
  if (awake.seconds() > kLongestPoll) waiting = {};
  weft::nap_after(waiting.seconds() + kLongestPoll);
  awake = {};
}

}  // namespace

// With more ranks than cores, a rank that polls takes time from those that it waits for, and each message
// waits for a time slice. Neither MPI library has a setting to sleep, so both call these in the place of
// others' functions: Open MPI the first, and MPICH 4.0 the second.
extern "C" [[gnu::visibility("default")]] int sched_yield() noexcept {
  nap();
  return 0;
}

extern "C" [[gnu::visibility("default")]] unsigned ucp_worker_progress(void* worker) {
  static auto* const poll = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = poll(worker);
  if (events == 0) nap();
  return events;
}

// A test program whose threads call MPI defines its own.
[[gnu::weak]] int mpi_thread_level() { return MPI_THREAD_FUNNELED; }

int main(int argc, char** argv) {
  int rank = 0;
  int level = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(&argc, &argv, mpi_thread_level(), &level) != MPI_SUCCESS ||
      MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS)
    return 1;
  testing::InitGoogleTest(&argc, argv);
  if (rank != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(rank));
  }
  const int status = RUN_ALL_TESTS();
  return MPI_Finalize() == MPI_SUCCESS ? status : 1;
}
