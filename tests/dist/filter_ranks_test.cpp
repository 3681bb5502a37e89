#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "device/device_state.hpp"
#include "tests/dist/filter_trial.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "transpose/topology.hpp"

// For four ranks.
namespace weft {
namespace {

using enum Kind;

std::string expect_right(const FilterCase& trial, FilterOptions options, const Communicator& team = world(),
                         Limits limits = limits_of(rank_device())) {
  if (!options.transport && options.residence == Residence::device) options.transport = test_transport();
  limits.least_chunk = 128;
  const Device device = with_limits(rank_device(), limits);
  Filter filter(device, team.handle(), trial.filtering, options);
  EXPECT_EQ(filter.box(), options.box.value_or(filter.box()));
  expect_right(filter, device, trial, options.placement, &team);
  return filter.report();
}

TEST(DistributedFilter, PencilsThereAndBack) {
  expect_right(with_sample({{4, 4, 5}, {r2c}, f32, {}, {7, 8, 6}, Padding::edge}, Sample::complex_formula),
               {.placement = Placement::in_place, .grid = Grid{2, 2}});
}

TEST(DistributedFilter, MessagesLeaveDuringTheTurn) {
  const DeclaredNodes nodes(2);
  const FilterCase trial =
      with_sample({{8, 6, 3}, {dct2, c2c, none}, f64, {}, {10, 8, 3}}, Sample::real_array);
  EXPECT_THAT(expect_right(trial, {.grid = Grid{4, 1}}),
              testing::ContainsRegex("and back[^\n]*during an exchange"));
}

TEST(DistributedFilter, OwnBoxesAndEmptyRanks) {
  Dice dice(3);
  const Shape shape{2, 3};
  expect_right(with_sample({shape, {r2c}, f32, {}, {5, 4}, Padding::symmetric}, Sample::complex_array),
               {.box = random_tiling(dice, shape, world().size())[world().rank()]});
}

// The spectrum is larger than the caller's array.
TEST(DistributedFilter, AnOverflowStandsInForASecondWorkspace) {
  const DeclaredNodes nodes(1);
  const FilterCase trial = with_sample({{12, 12, 21}, {r2c}, f32, {}, {12, 12, 24}}, Sample::complex_array);
  Filter filter(rank_device(), MPI_COMM_WORLD, trial.filtering,
                {.grid = Grid{4, 1}, .transport = test_transport()});
  const Bytes share = filter.spectrum_box().size() * bytes_of(cf32);
  EXPECT_LT(filter.memory().workspace, share * 3 / 2);
  expect_right(filter, rank_device(), trial, Placement::out_of_place, &world());
}

TEST(DistributedFilter, SharesAWorkspaceAndTunes) {
  const FilterCase trial = with_sample({{4, 4}, {r2c}}, Sample::real_array);
  const std::string report = expect_right(
      trial, {.transport = Transport::mpi, .workspace = Workspace(rank_device(), 1_MiB), .tune = true});
  EXPECT_THAT(report, testing::ContainsRegex("tuning: (timed now|remembered)"));
}

class RandomDistributedFilter : public testing::TestWithParam<int> {};

TEST_P(RandomDistributedFilter, IsRight) {
  const int seed = GetParam();
  Dice dice(seed);
  // Before any rank leaves, since opening the device is collective.
  Limits limits = limits_of(rank_device());
  const int ranks = world().size() - (seed + 1) % 3 % world().size();
  const Communicator team = world().split(world().rank() < ranks ? 0 : 1);
  if (world().rank() >= ranks) return;
  const DeclaredNodes nodes(dice.between(1, ranks));
  const FilterCase trial =
      random_filter(dice, dice.one_in(2) ? 3 : dice.between(1, 4), Index{30} << seed % 6);
  FilterOptions options{.placement = random_placement(dice)};
  const std::vector<Index> sides = divisors(ranks);
  const auto q = static_cast<int>(sides[dice.between(0, std::ssize(sides) - 1)]);
  if (dice.one_in(2)) options.grid = Grid{ranks / q, q};
  if (dice.one_in(4)) options.box = random_tiling(dice, trial.filtering.shape, ranks)[team.rank()];
  if (dice.one_in(4)) limits.shared_bytes = 1_KiB;
  options.mode = static_cast<Mode>(seed % 3);
  if (options.mode == Mode::streamed) options.residence = Residence::host;
  expect_right(trial, options, team, limits);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomDistributedFilter, testing::Range(0, seed_count(3)));

TEST(DistributedFilter, OneRanksFaultThrowsOnAll) {
  const bool is_odd_one = world().rank() == 2;
  const auto make = [](const Filtering& filtering, const FilterOptions& options = {}) {
    return Filter(rank_device(), MPI_COMM_WORLD, filtering, options);
  };
  const Filtering batch{{4, 4}, {none, r2c}, f32, MultiplierArray::real};
  expect_error<UsageError>("at character 3",
                           [&] { make({{4, 4}, {r2c}, f32, Formula{is_odd_one ? "1+" : "1"}}); });
  expect_error<UsageError>("filter and options",
                           [&] { make({{4, 4}, {r2c}, f32, Formula{is_odd_one ? "2" : "1"}}); });
  expect_error<MemoryError>("f32 filter", [&] { make(batch, {.memory_budget = is_odd_one ? 8 : 1_GiB}); });

  Filter filter = make(batch, {.placement = Placement::in_place});
  EXPECT_EQ(filter.spectrum_box(), (Box{{0, 0}, {1, 3}}));
  Array<float> data(rank_device(), filter.box());
  const Array<float> multiplier(rank_device(), filter.spectrum_box());
  if (!is_odd_one) filter.set_multiplier(multiplier);
  expect_error<UsageError>("set_multiplier() has not", [&] { filter.apply(data); });
  filter.set_multiplier(multiplier);
  expect_error<UsageError>("Some ranks called apply() and others adjoint()",
                           [&] { is_odd_one ? filter.adjoint(data) : filter.apply(data); });
}

}  // namespace
}  // namespace weft
