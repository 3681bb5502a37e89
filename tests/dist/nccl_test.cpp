#include <gmock/gmock.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <random>
#include <thread>

#include "core/fail.hpp"
#include "core/transform.hpp"
#include "dist/retirement.hpp"
#include "tests/dist/nccl_stand_in.hpp"
#include "tests/dist/paper_job.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "transpose/message_transport.hpp"

// For four ranks as 2x2 pencils, whose exchanges go along the row, the column, the column and the row.
namespace weft {
namespace {

using Calls = std::vector<std::string>;
using testing::ElementsAre;

class Nccl : public testing::Test {
 protected:
  void SetUp() override {
    if (rank_device().info().is_gpu || test_transport() != Transport::nccl)
      GTEST_SKIP() << "The stand-in needs a CPU, and WEFTFFT_TEST_TRANSPORT=nccl.";
    listen_to_nccl(rank, [this](const std::string& call) {
      std::unique_lock lock(mutex_);
      calls_.push_back(call);
      if (call.starts_with(slow_in)) std::this_thread::sleep_for(std::chrono::milliseconds(300));
      changed_.wait(lock, [&] { return !call.starts_with(stuck_in); });
      return !call.starts_with(fails_in);
    });
  }

  void TearDown() override {
    free_retired_jobs(world());
    listen_to_nccl(rank, nullptr);
  }

  static std::vector<Exchange> pencil_exchanges() {
    const Problem problem{checked({{8, 8, 8}})};
    const Topology topology = uniform_topology(4, 1, false, Transport::nccl);
    return graph_of(problem, topology, Grid{2, 2}, world().rank()).exchanges;
  }

  Calls take_calls() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(calls_, {});
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    stuck_in = "nothing";
    changed_.notify_all();
  }

  const int rank = world().rank();
  /// The other rank of each.
  const int in_row = rank / 2 * 2 + 1 - rank % 2;
  const int in_column = (rank + 2) % 4;
  const std::vector<Exchange> exchanges = pencil_exchanges();
  /// How the calls begin that do so.
  std::string fails_in = "nothing";
  std::string stuck_in = "nothing";
  std::string slow_in = "nothing";

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Calls calls_;
};

const Options kSlabs{.grid = Grid{4, 1}, .transport = Transport::nccl};

TEST_F(Nccl, ALinkThatBreaksEndsTheCallOnAllRanks) {
  Plan plan(rank_device(), MPI_COMM_WORLD, kCube, kSlabs);
  expect_right(plan, rank_device(), kCube, Placement::out_of_place);
  if (rank == 2) break_nccl_links();
  expect_error<CommunicationError>("On rank 2: An NCCL transfer failed: planted", [&] {
    expect_right(plan, rank_device(), kCube, Placement::out_of_place);
  });
  EXPECT_EQ(take_calls().back(), "1: abort");
  Plan next(rank_device(), MPI_COMM_WORLD, kCube, kSlabs);
  expect_right(next, rank_device(), kCube, Placement::out_of_place);
}

TEST_F(Nccl, ASlowLinkLosesToMpiAndIsNotTimedAgain) {
  // With another setting, no earlier run's timing applies.
  ASSERT_EQ(setenv("NCCL_NET", world().broadcast(std::to_string(std::random_device()()), 0).c_str(), 1), 0);
  const DeclaredNodes nodes(1);
  slow_in = "launch";
  for (const bool is_first : {true, false}) {
    Plan plan(rank_device(), MPI_COMM_WORLD, kCube, {.grid = Grid{4, 1}});
    EXPECT_NE(plan.transport(), Transport::nccl);
    EXPECT_THAT(plan.report(),
                testing::ContainsRegex("a test exchange took: nccl .* ms, mpi-device .* ms, mpi .* ms"));
    EXPECT_EQ(take_calls().empty(), !is_first);
    expect_right(plan, rank_device(), kCube, Placement::out_of_place);
  }
}

// Its free memory falls by what NCCL would take for each communicator.
class HungryNccl final : public ForwardingDriver {
 public:
  HungryNccl(Driver& real, const std::atomic<int>& communicators)
      : ForwardingDriver(real), open_(communicators) {}
  [[nodiscard]] Bytes free_memory() const override { return 100_GiB - open_ * 3_GiB; }
  [[nodiscard]] std::string identity() const override { return std::to_string(world().rank()); }

 private:
  const std::atomic<int>& open_;
};

TEST_F(Nccl, ThePlanCountsTheMemoryThatItTook) {
  std::atomic<int> open = 0;
  listen_to_nccl(rank, [&](const std::string& call) {
    open += call.find("open") != std::string::npos ? 1 : (call.ends_with("destroy") ? -1 : 0);
    return true;
  });
  const Device device = device_on(std::make_shared<HungryNccl>(driver_of(rank_device()), open));
  const auto plan_within = [&](Bytes budget) {
    return Plan(device, MPI_COMM_WORLD, kCube, {.memory_budget = budget, .transport = Transport::nccl});
  };
  Plan plan = plan_within(4_GiB);
  EXPECT_GE(plan.memory().reserve, 3_GiB);
  plan.close();
  expect_error<MemoryError>("needs 3", [&] { plan_within(2_GiB); });
  free_retired_jobs(world());
  EXPECT_EQ(open, 0);
}

// After a failed start, as in the tests from here on, plans no longer try NCCL.

TEST_F(Nccl, OpensAndConnectsRowsAndColumnsWhilePlanning) {
  auto message_transport = make_nccl_transport(world(), rank_device(), exchanges);
  Calls expected{fmt::format("1: open as {} of 4 with the id of 0", rank)};
  for (const int peer : {in_row, in_column, in_column, in_row})
    expected.insert(expected.end(), {fmt::format("1: send 1 to {}", peer),
                                     fmt::format("1: receive 1 from {}", peer), "launch"});
  EXPECT_EQ(take_calls(), expected);

  const auto buffer = driver_of(rank_device()).allocate(exchanges[1].send_bytes);
  const ExchangeBuffers buffers{exchanges[1], buffer->address(), buffer->address(), {}};
  message_transport->post(buffers, 0);
  message_transport->complete(buffers);
  driver_of(rank_device()).finish({});
  message_transport.reset();
  EXPECT_THAT(take_calls(),
              ElementsAre(fmt::format("1: send 512 to {}", in_column),
                          fmt::format("1: receive 512 from {}", in_column), "launch", "1: destroy"));
}

TEST_F(Nccl, PairedChunksShareAKernelInWhateverOrderTheyArePosted) {
  std::vector<Exchange> two(exchanges.begin(), exchanges.begin() + 2);
  for (Exchange& each : two) each.chunks = {2};
  two[0].stays_within_nodes = true;
  two[0].paired_chunks.set(1);
  auto message_transport = make_nccl_transport(world(), rank_device(), two);
  take_calls();
  const auto buffer = driver_of(rank_device()).allocate(two[0].send_bytes);
  const auto buffers = [&](int i) {
    return ExchangeBuffers{two[i], buffer->address(), buffer->address(), {}};
  };
  using Order = std::vector<std::pair<int, int>>;
  for (const auto& [i, chunk] :
       rank % 3 == 0 ? Order{{0, 0}, {0, 1}, {1, 0}, {1, 1}} : Order{{0, 0}, {1, 0}, {0, 1}, {1, 1}})
    message_transport->post(buffers(i), chunk);
  for (const int i : {0, 1, 0, 1}) message_transport->complete(buffers(i));
  driver_of(rank_device()).finish({});
  Calls calls = take_calls();
  std::erase_if(calls, [](const std::string& call) { return call.starts_with("1: receive"); });
  const std::string along_row = fmt::format("1: send 256 to {}", in_row);
  const std::string along_column = fmt::format("1: send 256 to {}", in_column);
  EXPECT_THAT(calls,
              ElementsAre(along_row, "launch", along_row, along_column, "launch", along_column, "launch"));
}

class NoMemory final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;
  std::unique_ptr<Buffer> allocate(Bytes /*bytes*/) override { throw MemoryError("planted"); }
};

TEST_F(Nccl, ARankWithoutMemoryKeepsAllOutOfIt) {
  const Device device =
      rank == 3 ? device_on(std::make_shared<NoMemory>(driver_of(rank_device()))) : rank_device();
  expect_error<MemoryError>("On rank 3: planted", [&] { make_nccl_transport(world(), device, exchanges); });
  EXPECT_THAT(take_calls(), testing::IsEmpty());
}

TEST_F(Nccl, AFailedWarmUpIsAbortedBeforeAnythingIsFreed) {
  if (rank == 2) fails_in = "1: send 1 to 0";
  expect_error<CommunicationError>("On rank 2: ncclSend or ncclRecv failed: planted",
                                   [&] { make_nccl_transport(world(), rank_device(), exchanges); });
  const Calls calls = take_calls();
  EXPECT_THAT(Calls(calls.end() - 2, calls.end()), ElementsAre("launch", "1: abort"));
}

// NCCL forbids an abort beside another call, so that is left to the thread that is stuck.
TEST_F(Nccl, ARankThatCannotOpenFreesThoseThatWaitForIt) {
  const auto driver = std::make_shared<ForwardingDriver>(driver_of(rank_device()));
  (rank == 1 ? fails_in : stuck_in) = "1: open";
  expect_error<CommunicationError>("On rank 1: ncclCommInitRank failed: planted",
                                   [&] { make_nccl_transport(world(), device_on(driver), exchanges); });
  EXPECT_THAT(take_calls(), ElementsAre(testing::StartsWith("1: open")));
  expect_error<UsageError>("for an earlier plan", [&] { check_nccl_serves({world(), *driver}, *driver); });

  release();
  while (driver.use_count() > 1) std::this_thread::yield();
  EXPECT_EQ(take_calls(), rank == 1 ? Calls{} : Calls{"1: abort"});
}

}  // namespace
}  // namespace weft
