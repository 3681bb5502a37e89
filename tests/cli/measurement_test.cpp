#include "cli/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/noise.hpp"
#include "core/box.hpp"
#include "tests/support/expect_error.hpp"
#include "verify/reference.hpp"

namespace weft::cli {
namespace {

TEST(Measurement, TakesTheMedian) {
  EXPECT_EQ(spread_of({9, 1, 2}).median, 2);
  const Spread even = spread_of({9, 1, 2, 4});
  EXPECT_THAT((std::vector{even.least, even.median, even.most}), testing::ElementsAre(1, 3, 9));
}

TEST(Measurement, TakesEachStepsOwnMedian) {
  const auto run = [](double pass, double exchange) {
    return std::vector<Phase>{{"pass", 8, false, pass}, {"exchange", 4, true, exchange}};
  };
  const std::vector<Phase> steps = median_steps({run(9, 5), run(1, 7), run(2, 4)});
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].seconds, 2);
  EXPECT_EQ(steps[1].seconds, 5);
  EXPECT_EQ(steps[1].name, "exchange");
}

TEST(Measurement, AllowsEachDirectionItsBound) {
  for (const Transform& transform :
       {checked({.shape = {512, 30}}), checked({{7, 181}, {Kind::none, Kind::r2c}, f64})}) {
    EXPECT_DOUBLE_EQ(round_trip_bound(transform), 2 * error_bound(transform));
  }
  EXPECT_DOUBLE_EQ(round_trip_bound(checked({.shape = {100, 10}})), 7e-6);
  EXPECT_DOUBLE_EQ(round_trip_bound(checked({{7, 181}, {Kind::none, Kind::r2c}, f64})),
                   4 * (5e-15 + 5e-16 * std::log10(181.0)));
}

TEST(Measurement, AWrongResultGetsNoTime) {
  const Transform transform = checked({.shape = {10}});
  EXPECT_NO_THROW(check_round_trips(transform, {}, 1, 4e-6));
  expect_error<Error>("no time is given", [&] { check_round_trips(transform, {}, 1, 6e-6); });
  expect_error<Error>("no time is given",
                      [&] { check_round_trips(transform, {}, 1, std::numeric_limits<double>::quiet_NaN()); });
}

TEST(Measurement, HoldsRoundTripsToTheTolerance) {
  const Transform transform = checked({.shape = {10}});
  EXPECT_NO_THROW(check_round_trips(transform, 1e-3, 3, 5.9e-3));
  expect_error<Error>("no time is given", [&] { check_round_trips(transform, 1e-3, 3, 6.1e-3); });
  // An array of zeros has an error of 1.
  expect_error<Error>("no time is given", [&] { check_round_trips(transform, 0.5, 11, 1); });
}

TEST(Noise, AsASpectrumSurvivesTheInverse) {
  const std::vector kinds{Kind::c2c, Kind::dct2, Kind::r2c};
  for (const Transform& transform :
       {checked({.shape = {6, 5, 8}, .kinds = kinds, .element = f64, .modes = {4, 3, 8}}),
        checked({.shape = {6, 5, 8}, .kinds = kinds, .element = f64, .modes = {3, 1, 1}}),
        checked({.shape = {7, 6}, .kinds = {Kind::r2c, Kind::c2c}, .element = f64, .modes = {6, 4}})}) {
    const Noise noise{.shape = output_shape(transform), .element = cf64, .spectrum_of = transform};
    const Box all = whole(noise.shape);
    std::vector<std::complex<double>> values(all.size());
    noise.fill(all, std::as_writable_bytes(std::span(values)));
    const Values volume = reference_transform(transform, Direction::inverse, {values.begin(), values.end()});
    std::ranges::copy(reference_transform(transform, Direction::forward, volume), values.begin());
    const Deviation deviation = noise.deviation(all, std::as_bytes(std::span(values)));
    EXPECT_LT(deviation.largest, 1e-15);
    EXPECT_GT(deviation.noise_squares, 0);
  }
}

TEST(Noise, DependsOnlyOnThePlace) {
  const Noise noise{{20, 30}, cf64};
  std::vector<double> all(1200);
  noise.fill(whole(noise.shape), std::as_writable_bytes(std::span(all)));
  EXPECT_NEAR(std::ranges::min(all), -0.495, 0.005);
  EXPECT_NEAR(std::ranges::max(all), 0.495, 0.005);

  const Box box{.start = {2, 7}, .shape = {2, 1}};
  std::vector<double> part{all[2 * 67], all[2 * 67 + 1], all[2 * 97], all[2 * 97 + 1]};
  EXPECT_EQ(noise.distance(box, std::as_bytes(std::span(part))), 0);
  part[3] += 0.25;
  EXPECT_EQ(noise.distance(box, std::as_bytes(std::span(part))), 0.25);
  const Deviation deviation = noise.deviation(box, std::as_bytes(std::span(part)));
  EXPECT_EQ(deviation.error_squares, 0.0625);
  EXPECT_DOUBLE_EQ(deviation.noise_squares, std::pow(std::hypot(part[0], part[1]), 2) +
                                                std::pow(std::hypot(part[2], part[3] - 0.25), 2));
  part[0] = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(noise.distance(box, std::as_bytes(std::span(part))), std::numeric_limits<double>::infinity());
}

}  // namespace
}  // namespace weft::cli
