#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <numeric>
#include <thread>

#include "core/box.hpp"
#include "core/environment.hpp"
#include "device/device_state.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "transpose/locality.hpp"

// For four ranks.
namespace weft {
namespace {

using testing::HasSubstr;
using Complex = std::complex<float>;

std::string expect_right(const Transform& transform, Options options, const Device& device = rank_device()) {
  if (!options.transport) options.transport = test_transport();
  Plan plan(device, MPI_COMM_WORLD, transform, options);
  expect_right(plan, device, transform, options.placement);
  return plan.report();
}

TEST(Plan, PencilsOfFewerLinesThanRanks) {
  expect_right({{2, 1, 3}, {Kind::r2c}, f64}, {.grid = Grid{2, 2}});
  expect_right({{3, 1}}, {.placement = Placement::in_place, .grid = Grid{2, 2}});
}

TEST(Plan, MessagesLeaveDuringThePass) {
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 256;
  const DeclaredNodes nodes(2);
  const std::string report =
      expect_right({{12, 10, 6}, {Kind::r2c}}, {.placement = Placement::overwrite_input, .grid = Grid{4, 1}},
                   with_limits(rank_device(), limits));
  EXPECT_THAT(report, HasSubstr("during an exchange"));
  if (can_use_peers() && !test_transport()) {
    EXPECT_THAT(report, HasSubstr("peer within nodes and"));
  }
}

TEST(Plan, SeveralAreAliveAtOnce) {
  Plan slabs(rank_device(), MPI_COMM_WORLD, kCube, {.grid = Grid{4, 1}, .transport = test_transport()});
  Plan pencils(rank_device(), MPI_COMM_WORLD, kCube, {.grid = Grid{2, 2}, .transport = test_transport()});
  const Communicator half = world().split(world().rank() % 2);
  Plan pair(rank_device(), half.handle(), kCube, {.transport = test_transport()});
  for (Plan* plan : {&slabs, &pair, &pencils, &slabs})
    expect_right(*plan, rank_device(), kCube, Placement::out_of_place);
}

TEST(Plan, TheDefaultSaysWhyItPassedOverBetterTransports) {
  const DeclaredNodes nodes(1);
  const Plan plan(rank_device(), MPI_COMM_WORLD, kCube, {.grid = Grid{4, 1}});
  if (plan.transport() == Transport::nccl) GTEST_SKIP() << "NCCL works here.";
  EXPECT_THAT(plan.report(), HasSubstr("not nccl: "));
  expect_error<UsageError>("transport nccl is not available", [] {
    Plan(rank_device(), MPI_COMM_WORLD, kCube, {.transport = Transport::nccl});
  });
}

// Nothing but the flags keeps a fast rank from overwriting what a slow one has yet to read.
TEST(Plan, BackToBackCallsWithUnevenDelaysStayRight) {
  if (!can_use_peers()) GTEST_SKIP() << "This back end has no peer access.";
  constexpr Index kQueued = 25;
  const Index calls = rank_device().info().is_gpu ? 10000 : 100;
  for (const Grid grid : {Grid{4, 1}, Grid{2, 2}}) {
    Plan plan(rank_device(), MPI_COMM_WORLD, kCube, {.grid = grid, .transport = Transport::peer});
    const Index size = plan.input_box().size();
    Array<Complex> inputs(rank_device(), kQueued * size);
    Array<Complex> outputs(rank_device(), kQueued * size);
    Dice dice(world().rank());
    Index wrong = 0;
    for (Index first = 0; first < calls; first += kQueued) {
      // An impulse at the origin has a flat spectrum, here of the call's number.
      std::vector<Complex> impulses(kQueued * size);
      for (Index i = 0; i < kQueued && world().rank() == 0; ++i)
        impulses[i * size] = static_cast<float>(first + i);
      inputs.upload(impulses);
      for (Index i = 0; i < kQueued; ++i) {
        plan.forward(inputs.view().part(i * size, size), outputs.view().part(i * size, size));
        if (dice.one_in(8)) std::this_thread::sleep_for(std::chrono::microseconds(dice.between(1, 1000)));
      }
      const std::vector<Complex> spectra = outputs.download();
      for (Index i = 0; i < kQueued * size; ++i) {
        const Index call = first + i / size;
        wrong += spectra[i] != static_cast<float>(call) ? 1 : 0;
      }
    }
    EXPECT_EQ(wrong, 0);
  }
}

TEST(Plan, TuningTimesOnceAndThenRemembers) {
  const std::string usual = environment("WEFTFFT_CACHE_DIR");
  const std::filesystem::path folder =
      testing::TempDir() + world().broadcast("weftfft-tuning-" + std::to_string(getpid()), 0);
  ASSERT_EQ(setenv("WEFTFFT_CACHE_DIR", folder.c_str(), 1), 0);
  const std::string timed = expect_right(kCube, {.tune = true});
  const std::string remembered = expect_right(kCube, {.tune = true});
  EXPECT_THAT(timed, HasSubstr("tuning: timed now"));
  EXPECT_THAT(remembered, HasSubstr("tuning: remembered"));
  EXPECT_EQ(timed.substr(0, timed.find("tuning:")), remembered.substr(0, remembered.find("tuning:")));
  world().barrier();
  if (world().rank() == 0) std::filesystem::remove_all(folder);
  ASSERT_EQ(usual.empty() ? unsetenv("WEFTFFT_CACHE_DIR") : setenv("WEFTFFT_CACHE_DIR", usual.c_str(), 1), 0);
}

// 2.06 GiB go from rank 0 to rank 1 as one message, and each word is its own position.
TEST(Redistribute, OneMessageAboveTwoGibibytes) {
  if (!rank_device().info().is_gpu) GTEST_SKIP() << "It takes 10 GiB, so it runs on GPUs only.";
  const Shape shape{33, 1 << 23};
  const auto only_on = [&](int rank) { return world().rank() == rank ? whole(shape) : whole({0, 0}); };
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 64_GiB;
  Redistribute move(with_limits(rank_device(), limits), MPI_COMM_WORLD, {shape, f64, only_on(0), only_on(1)},
                    {.transport = test_transport()});
  std::vector<double> words(only_on(0).size());
  std::iota(words.begin(), words.end(), 0.0);
  Array<double> source(rank_device(), only_on(0));
  Array<double> target(rank_device(), only_on(1));
  source.upload(words);
  move.run(source, target);
  words = target.download();
  Index wrong = 0;
  for (Index i = 0; i < std::ssize(words); ++i) wrong += words[i] != static_cast<double>(i) ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace weft
