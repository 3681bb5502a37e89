// Transforms that keep only their lowest frequencies.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

#include "core/transform.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

using enum Kind;

TEST(KeptModes, AreInTheOrderOfFftfreqAndKeepTheFullNorm) {
  constexpr Index kLength = 12;
  // The wave of frequency k has the amplitude 10 + k.
  std::vector<std::complex<double>> waves(kLength);
  for (Index n = 0; n < kLength; ++n) {
    for (int k = -5; k <= 5; ++k)
      waves[n] += std::polar(10.0 + k, 2 * std::numbers::pi * static_cast<double>(k * n) / kLength);
  }
  Array<std::complex<double>> input(test_device(), kLength);
  input.upload(waves);
  for (const std::vector<double>& amplitudes : {std::vector<double>{10, 11, 8, 9}, {10, 11, 12, 8, 9}}) {
    LocalPlan plan(test_device(), {{kLength}, {c2c}, cf64, Norm::forward, {std::ssize(amplitudes)}});
    Array<std::complex<double>> output(test_device(), plan.output_box().size());
    plan.forward(input, output);
    const std::vector<std::complex<double>> got = output.download();
    ASSERT_EQ(got.size(), amplitudes.size());
    for (std::size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(std::abs(got[i] - amplitudes[i]), 0, 1e-13);
  }
}

TEST(KeptModes, OfEveryKindOfLine) {
  for (const Kind kind : kAllKinds) expect_right({{3, 20}, {none, kind}, f32, Norm::ortho, {3, 9}});
  // Long lines, which are convolutions.
  for (const Kind kind : {c2c, r2c})
    expect_right({{262, 2}, {kind, none}, f64, Norm::backward, {100, 2}}, {}, tiny_limits());
}

TEST(KeptModes, OfRandomVolumesInEveryMode) {
  for (int seed = 0; seed < seed_count(9); ++seed) {
    Dice dice(seed);
    const Transform transform = with_random_modes(dice, random_transform(dice, dice.between(2, 3), 8000));
    const auto mode = static_cast<Mode>(seed % 3);
    const Placement placement = mode == Mode::lean ? Placement::out_of_place : random_placement(dice);
    expect_right(
        transform,
        {placement, mode == Mode::streamed ? Residence::host : Residence::device, {}, {}, false, mode},
        cached_limits());
  }
}

TEST(KeptModes, AreNeverTransformedOnceDropped) {
  const std::string report =
      expect_right({{24, 24, 24}, {r2c}, f32, Norm::backward, {16, 16, 16}}, {}, cached_limits());
  EXPECT_THAT(report, testing::HasSubstr("r2c of length 24, cropped to 9"));
  EXPECT_THAT(report, testing::HasSubstr("c2c of length 24, padded from 16"));
}

TEST(KeptModes, MustSuitTheShape) {
  const auto refuses = [](const std::string& cause, const Shape& modes) {
    expect_error<UsageError>(cause, [&] { checked({{4, 8}, {none, c2c}, f32, Norm::backward, modes}); });
  };
  refuses("4x8 needs a number of modes for each axis, and the modes are 4", {4});
  refuses("can keep 1 to 8 modes, not 9", {4, 9});
  refuses("can keep 1 to 8 modes, not 0", {4, 0});
  refuses("Axis 0 is a batch axis", {2, 8});
  EXPECT_EQ(checked({{4, 8}, {c2c}, f32, Norm::backward, {4, 8}}), checked({{4, 8}}));
}

}  // namespace
}  // namespace weft
