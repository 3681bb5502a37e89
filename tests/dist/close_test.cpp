#include <gmock/gmock.h>

#include "core/element.hpp"
#include "dist/retirement.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/counting_driver.hpp"
#include "tests/support/expect_error.hpp"

// For four ranks.
namespace weft {
namespace {

class Closing : public testing::Test {
 protected:
  template <class Job, class Call>
  void expect_closes(Job job, const Call& call) {
    const Bytes own_arrays = 2 * first.size() * bytes_of(cf32);
    EXPECT_GT(driver->device.now, own_arrays);
    call(job);
    job.close();
    EXPECT_EQ(driver->device.now, own_arrays);
    EXPECT_EQ(driver->pinned.now, 0);
    expect_error<UsageError>("has been closed", [&] { call(job); });
    expect_error<UsageError>("has been closed", [&] { job.synchronize(); });
    job.close();
    EXPECT_THAT(job.report(), testing::HasSubstr("workspace"));
  }

  const std::shared_ptr<CountingDriver> driver = std::make_shared<CountingDriver>(driver_of(rank_device()));
  const Device device = device_on(driver);
  const Options options{.grid = Grid{4, 1}, .transport = test_transport()};
  Array<std::complex<float>> first{device, 128};
  Array<std::complex<float>> second{device, 128};
};

TEST_F(Closing, GivesAllMemoryBackAndEndsTheCalls) {
  const auto forward = [&](auto& plan) { plan.forward(first, second); };
  const auto apply = [&](Filter& filter) { filter.apply(first, second); };
  expect_closes(Plan(device, MPI_COMM_WORLD, kCube, options), forward);
  expect_closes(LocalPlan(device, {{128}}), forward);
  expect_closes(Filter(device, {{128}, {Kind::c2c}, cf32, Formula{"2"}}), apply);
  expect_closes(Filter(device, MPI_COMM_WORLD, {kCube.shape, {Kind::c2c}, cf32, Formula{"2"}},
                       {.transport = test_transport()}),
                apply);
  const Index rank = world().rank();
  expect_closes(
      Redistribute(device, MPI_COMM_WORLD, {{512}, cf32, {{128 * rank}, {128}}, {{128 * (3 - rank)}, {128}}},
                   {.transport = test_transport()}),
      [&](Redistribute& move) { move.run(first, second); });
}

TEST_F(Closing, OnSomeRanksOnlyIsRefused) {
  Plan plan(device, MPI_COMM_WORLD, kCube, options);
  expect_error<UsageError>("others close()",
                           [&] { world().rank() == 1 ? plan.close() : plan.forward(first, second); });
  expect_right(plan, device, kCube, Placement::out_of_place);
}

TEST_F(Closing, IsNotNeededToFreeTheWorkspace) {
  const Bytes before = driver->device.now;
  std::optional<Plan> plan(std::in_place, device, MPI_COMM_WORLD, kCube, options);
  plan->forward(first, second);
  // No rank waits for another's destructor.
  for (int turn = 0; turn < world().size(); ++turn) {
    if (turn == world().rank()) plan.reset();
    EXPECT_TRUE(world().all(true));
  }
  // NCCL's communicator stays, with the few bytes that connected it.
  EXPECT_EQ(driver->device.now - before, test_transport() == Transport::nccl ? 5 : 0);
  free_retired_jobs(world());
  EXPECT_EQ(driver->device.now, before);
}

TEST_F(Closing, TwoHundredPlansLeavesTheFreeMemoryAsItWas) {
  const auto free_after = [&](int plans) {
    for (int i = 0; i < plans; ++i) {
      Plan plan(device, MPI_COMM_WORLD, kCube, options);
      plan.forward(first, second);
      plan.close();
    }
    const Bytes free = device.free_memory();
    world().barrier();
    return free;
  };
  // The first plan loads libraries, which keep some memory.
  const Bytes free = free_after(1);
  const Bytes taken = driver->device.now;
  EXPECT_EQ(free_after(200), free);
  EXPECT_EQ(driver->device.now, taken);
}

}  // namespace
}  // namespace weft
