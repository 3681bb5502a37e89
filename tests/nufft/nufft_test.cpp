#include <fmt/format.h>

#include <list>
#include <numbers>

#include "core/element.hpp"
#include "core/interval.hpp"
#include "tests/dist/held_values.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using Value = Values::value_type;
// The coordinates along each axis.
using Points = std::vector<Values>;

// Half of them cluster around the origin, and the others cover several periods.
Points random_points(const NonuniformTransform& transform, Index count, std::uint64_t seed) {
  Points points;
  for (std::size_t axis = 0; axis < transform.modes.size(); ++axis) {
    Values& along = points.emplace_back(random_values(count, real_of(transform.element), 3 * seed + axis));
    for (Index j = 0; j < count; ++j) along[j] *= j % 2 == 0 ? 32 : 0.125;
  }
  return points;
}

Values part_of(const Values& all, Interval part) {
  return {all.begin() + part.first, all.begin() + part.end()};
}

void set_points(Nufft& nufft, const Points& points, Interval part) {
  std::list<HeldValues> arrays;
  std::vector<View> views;
  for (const Values& along : points)
    views.push_back(arrays.emplace_back(part_of(along, part), real_of(nufft.element())));
  nufft.set_points(views);
}

// Type 1 for the modes of a box, or type 2 for some of the points.
Values direct_sums(const NonuniformTransform& transform, const Points& points, const Values& source,
                   const Box& box, std::optional<Interval> targets) {
  const Interval used = targets.value_or(Interval{0, std::ssize(points.front())});
  const std::vector<Shape> modes = positions_in(box);
  Values sums(targets ? used.count : box.size());
  for (Index j = 0; j < used.count; ++j) {
    std::vector<Values> waves;
    for (std::size_t axis = 0; axis < points.size(); ++axis) {
      const Index count = transform.modes[axis];
      Values& wave = waves.emplace_back();
      for (Index i = 0; i < count; ++i) {
        const Index k =
            transform.order == ModeOrder::centered ? i - count / 2 : i - (2 * i < count ? 0 : count);
        wave.push_back(std::polar(1.0L, transform.sign * k * points[axis][used.first + j].real()));
      }
    }
    for (std::size_t m = 0; m < modes.size(); ++m) {
      Value wave = 1;
      for (std::size_t axis = 0; axis < points.size(); ++axis) wave *= waves[axis][modes[m][axis]];
      targets ? sums[j] += std::conj(wave) * source[m] : sums[m] += wave * source[j];
    }
  }
  return sums;
}

void expect_within(const Values& got, const Values& wanted, double tolerance, bool is_shared) {
  Values errors = got;
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] -= wanted.at(i);
  const double error = is_shared ? std::sqrt(inner_product(errors, errors) / inner_product(wanted, wanted))
                                 : errors_of(got, wanted).l2;
  EXPECT_LE(error, 2 * tolerance);
}

// The second item of a batch has only the highest mode, on which the window is worst.
void expect_sums(Nufft& nufft, const NonuniformTransform& transform, const Points& points, Interval own,
                 bool is_shared) {
  set_points(nufft, points, own);
  SCOPED_TRACE(nufft.report());
  const Element element = transform.element;
  const Box& box = nufft.mode_box();
  Values values, modes;
  std::vector<Values> wanted_modes, wanted_values;
  for (Index item = 0; item < transform.batch; ++item) {
    const Values all_values = random_values(std::ssize(points.front()), element, 100 + item);
    Values all_modes = random_values(product(transform.modes), element, 200 + item);
    if (item == 1) {
      Shape highest = transform.modes;
      for (Index& position : highest) position = transform.order == ModeOrder::centered ? 0 : position / 2;
      std::ranges::fill(all_modes, 0);
      all_modes[offset_in(whole(transform.modes), highest)] = 1;
    }
    std::ranges::copy(part_of(all_values, own), std::back_inserter(values));
    std::ranges::copy(values_in(all_modes, transform.modes, box), std::back_inserter(modes));
    wanted_modes.push_back(direct_sums(transform, points, all_values, box, {}));
    wanted_values.push_back(direct_sums(transform, points, all_modes, whole(transform.modes), own));
  }
  HeldValues given_values(values, element), given_modes(modes, element), found_values(values, element),
      found_modes(modes, element);
  nufft.type1(given_values, found_modes);
  nufft.type2(given_modes, found_values);
  nufft.synchronize(std::chrono::minutes(1));
  for (Index item = 0; item < transform.batch; ++item) {
    expect_within(part_of(found_modes.values(), {item * box.size(), box.size()}), wanted_modes[item],
                  transform.tolerance, is_shared);
    expect_within(part_of(found_values.values(), {item * own.count, own.count}), wanted_values[item],
                  transform.tolerance, is_shared);
  }
  if (is_shared)
    expect_adjoint(values, found_modes.values(), modes, found_values.values(),
                   is_double(element) ? 1e-13 : 1e-6);
}

// Each rank tries other cases.
TEST(Nufft, KeepsToEachToleranceOnOneDevice) {
  const std::vector<NonuniformTransform> transforms{
      {{100}, cf32, 1e-2},    {{20, 31}, cf32, 1e-3}, {{12, 9, 16}, cf32, 1e-4}, {{12, 9, 16}, cf32, 1e-5},
      {{20, 31}, cf32, 1e-6}, {{1}, cf64, 1e-7},      {{12, 9, 16}, cf64, 1e-9}, {{12, 1, 16}, cf64, 1e-12},
      {{3001}, cf32, 1e-5},   {{3001}, cf64, 1e-12},  {{20, 31}, cf64, 1e-13},   {{12, 9, 16}, cf64, 1e-2}};
  for (int i = world().rank(); i < std::ssize(transforms); i += world().size()) {
    NonuniformTransform transform = transforms[i];
    transform.sign = i % 2 == 0 ? 1 : -1;
    transform.order = i % 5 == 2 ? ModeOrder::fft : ModeOrder::centered;
    transform.batch = 2;
    // Few points take the coarsest grid that serves, and many the finest.
    Nufft nufft(rank_device(), transform, {.points = i % 3 == 0 ? 1 : Index{1} << 40});
    expect_sums(nufft, transform, random_points(transform, 600, i), {0, 600}, false);
  }
}

TEST(Nufft, GivesEachRankItsOwnValues) {
  const std::vector<Interval> parts{{0, 500}, {500, 0}, {500, 1}, {501, 199}};
  int ranks_per_node = 0;
  for (const auto& [transform, grid] :
       {std::pair<NonuniformTransform, std::optional<Grid>>{
            {.modes = {12, 9, 16}, .tolerance = 1e-4, .batch = 2}, Grid{2, 2}},
        {{.modes = {3, 14}, .element = cf64, .tolerance = 1e-9, .order = ModeOrder::fft}, {}},
        {{.modes = {100}, .tolerance = 1e-2}, {}}}) {
    const DeclaredNodes nodes(1 << ranks_per_node++);
    Nufft nufft(rank_device(), MPI_COMM_WORLD, transform, {.grid = grid});
    expect_sums(nufft, transform, random_points(transform, 700, 1), parts.at(world().rank()), true);
    expect_sums(nufft, transform, random_points(transform, 700, 2), parts.at(3 - world().rank()), true);
    nufft.close();
  }
}

// Like terms round alike, so their errors grow with their number. The second call finds the tiles as the
// first left them.
TEST(Nufft, KeepsToItsToleranceWhereAllPointsCoincide) {
  constexpr Index kCopies = 1 << 19;
  const std::vector<NonuniformTransform> all{
      {{16}, cf32, 1e-5}, {{9, 12}, cf32, 2e-6}, {{6, 5, 8}, cf32, 1e-5}, {{16}, cf64, 1e-13}};
  const NonuniformTransform& transform = all.at(world().rank());
  const Points two = random_points(transform, 2, 1);
  Points points;
  for (const Values& along : two) points.emplace_back(kCopies, along[0]).push_back(along[1]);
  Nufft nufft(rank_device(), transform);
  set_points(nufft, points, {0, kCopies + 1});
  const Value value{0.7F, 0.3F};
  HeldValues values(Values(kCopies + 1, value), transform.element),
      modes(Values(product(transform.modes)), transform.element);
  for (int call = 0; call < 2; ++call) {
    nufft.type1(values, modes);
    expect_within(modes.values(),
                  direct_sums(transform, two, {value * Value(kCopies), value}, nufft.mode_box(), {}),
                  transform.tolerance, false);
  }
}

TEST(Nufft, TakesNoPointsAtAll) {
  Nufft nufft(rank_device(), MPI_COMM_WORLD, {.modes = {100}, .tolerance = 1e-2});
  set_points(nufft, Points(1), {});
  HeldValues values({}, cf32), modes(Values(nufft.mode_box().size(), 1), cf32);
  nufft.type2(modes, values);
  nufft.type1(values, modes);
  expect_near(modes.values(), Values(nufft.mode_box().size()), 0);
}

TEST(Nufft, RefusesOnAllRanksAndKeepsItsPoints) {
  const NonuniformTransform transform{
      .modes = {3, 14}, .element = cf64, .tolerance = 1e-9, .order = ModeOrder::fft};
  const bool is_odd_one = world().rank() == 2;
  expect_error<UsageError>("same", [&] { Nufft(rank_device(), MPI_COMM_WORLD, {{8, is_odd_one ? 9 : 8}}); });
  expect_error<MemoryError>("budget",
                            [&] { Nufft(rank_device(), MPI_COMM_WORLD, transform, {.memory_budget = 100}); });

  const Bytes needed = Nufft(rank_device(), MPI_COMM_WORLD, transform).memory().device_total();
  Nufft nufft(rank_device(), MPI_COMM_WORLD, transform, {.memory_budget = needed + 1_MiB});
  HeldValues value(Values(1, 1), cf64), modes(Values(nufft.mode_box().size()), cf64);
  expect_error<UsageError>("set_points", [&] { nufft.type1(value, modes); });
  set_points(nufft, Points(2, Values(1)), {0, 1});
  for (const double bad : {NAN, INFINITY}) {
    expect_error<UsageError>("NaN, infinite",
                             [&] { set_points(nufft, {{0, 1}, {2, is_odd_one ? bad : 0}}, {0, 2}); });
  }
  expect_error<UsageError>("2 axes",
                           [&] { set_points(nufft, Points(is_odd_one ? 1 : 2, Values(1)), {0, 1}); });
  // Each rank's points alone would fit, but they all lie in one rank's part.
  expect_error<MemoryError>("16000 points in this rank's part",
                            [&] { set_points(nufft, Points(2, Values(4000)), {0, 4000}); });
  HeldValues none({}, cf64);
  expect_error<UsageError>("array of values", [&] { nufft.type1(is_odd_one ? none : value, modes); });

  nufft.type1(value, modes);
  expect_near(modes.values(), Values(nufft.mode_box().size(), world().size()), 1e-7);
}

}  // namespace
}  // namespace weft
