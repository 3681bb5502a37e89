#include <limits>

#include "tests/support/expect_error.hpp"
#include "tests/tomo/scans.hpp"
#include "tomo/angles.hpp"
#include "tomo/sweep.hpp"

namespace weft::tomo {
namespace {

using testing::FloatNear;
using testing::Pointwise;

TEST(StripeFilter, RemovesStripesAndLeavesTheObject) {
  const Geometry geometry{even_angles(90, 2 * pi), 2, 201};
  const Values clean = phantom_sinograms(geometry);
  Values striped = clean;
  for (std::size_t line = 0; line < striped.size(); line += 402) {
    for (const int pixel : {0, 60, 61, 62, 200, 201 + 130}) striped[line + pixel] += 8;
    striped[line + 201 + 40] -= 8;
  }
  const StripeFilter filter(test_device(), geometry, 3);
  EXPECT_LT(relative_error(applied(filter, striped), clean), relative_error(striped, clean) / 10);
  EXPECT_LT(relative_error(applied(filter, clean), clean), 0.005);

  Values transmission;
  for (const float value : striped) transmission.push_back(std::exp(-value / 50));
  Array<float> array = on_device(transmission);
  StripeFilter(filter).apply_to_transmission(array);
  Values found = array.download();
  for (float& value : found) value = -50 * std::log(value);
  EXPECT_LT(relative_error(found, applied(filter, striped)), 1e-5);
}

TEST(StripeFilter, TheRimsOfATubeOnTheAxisAreNoStripes) {
  const Geometry geometry{even_angles(180, pi), 1, 128, 65.3};
  const StripeFilter filter(test_device(), geometry, 15);
  for (const double offset : {0.0, 0.3, 1.0, 2.0}) {
    for (const auto& [outer, inner] :
         {std::pair(45.0, 0.0), {45.25, 18}, {45.5, 33}, {45.75, 38}, {30, 25}}) {
      const Values clean = disc_sinograms(geometry, {{offset, 0, outer, 0.01}, {offset, 0, inner, -0.01}});
      EXPECT_THAT(applied(filter, clean), Pointwise(FloatNear(0.002F), clean)) << offset << ", " << outer;
    }
  }
}

TEST(StripeFilter, APartialStripeEndsWithinItsSector) {
  // A sector has 10 of these projections.
  const Geometry geometry{even_angles(300, pi), 1, 64};
  Values clean, striped;
  for (Index i = 0; i < 300 * 64; ++i) {
    const Index projection = i / 64, column = i % 64;
    clean.push_back(static_cast<float>(std::sin(static_cast<double>(20 * column + projection) / 400)));
    const bool is_in_first = projection >= 73 && projection < 197 && column >= 10 && column < 20;
    const bool is_in_second = projection >= 34 && column == 40;
    striped.push_back(clean.back() + (is_in_first ? 0.1F : 0) - (is_in_second ? 0.2F : 0));
  }
  EXPECT_THAT(applied(StripeFilter(test_device(), geometry, 10), striped),
              Pointwise(FloatNear(0.003F), clean));
}

TEST(StripeFilter, TheOrderOfTheAnglesIsNoMatter) {
  Geometry geometry{even_angles(90, 2 * pi), 1, 201};
  const auto change = [&] {
    const Values clean = phantom_sinograms(geometry);
    return relative_error(applied(StripeFilter(test_device(), geometry), clean), clean);
  };
  const double in_order = change();
  Dice(3).shuffle(geometry.angles);
  EXPECT_NEAR(change(), in_order, 1e-6);
}

TEST(StripeFilter, SmallStripesOnASteepSlopeGoWithoutATrace) {
  Values slope(40);
  std::iota(slope.begin(), slope.end(), 0.0F);
  Values striped = slope;
  for (const int column : {19, 20}) striped[column] += 0.25F;
  const Values found = applied(StripeFilter(test_device(), {{0}, 1, 40}, 2), striped);
  for (int column = 2; column < 38; ++column) EXPECT_EQ(found[column], slope[column]);
}

TEST(StripeFilter, SmallRowsAndNanAreNoMatter) {
  const Geometry geometry{{0, 1, 2}, 2, 3};
  const Values found = applied(StripeFilter(test_device(), geometry), {5, 1, 1, 1, 1, 1,     //
                                                                       kNan, 1, 1, 2, 2, 2,  //
                                                                       5, 1, 1, 3, 3, 3});
  EXPECT_THAT(found, Pointwise(testing::NanSensitiveFloatEq(),
                               Values{1, 1, 1, 1, 1, 1, kNan, 1, 1, 2, 2, 2, 1, 1, 1, 3, 3, 3}));
  expect_error<UsageError>("given as 0", [&] { StripeFilter(test_device(), geometry, 0); });
  expect_error<MemoryError>("needs 420 B", [&] { StripeFilter(test_device(), geometry, 5, 419); });
}

Geometry in_degrees(std::vector<double> angles) {
  for (double& angle : angles) angle *= kDegree;
  return {angles};
}

Values shares_in_degrees(const Geometry& geometry) {
  Values shares = AngleCircle(geometry, pi).shares();
  for (float& share : shares) share *= 180 / pi;
  return shares;
}

TEST(AngleCircle, SharesCoverHalfATurnOnce) {
  EXPECT_THAT(shares_in_degrees(in_degrees({0, 60, 120, 180})),
              Pointwise(FloatNear(1e-4), Values{30, 60, 60, 30}));
  EXPECT_THAT(shares_in_degrees(in_degrees({-10, 380, 80})), Pointwise(FloatNear(1e-4), Values{60, 45, 75}));
  EXPECT_THAT(shares_in_degrees({even_angles(10, 2 * pi)}), testing::Each(FloatNear(18, 1e-4)));
  EXPECT_THAT(shares_in_degrees({even_angles(120, 2 * pi / 3)}), testing::Each(FloatNear(1, 1e-4)));
  EXPECT_THAT(shares_in_degrees({.angles = even_angles(6), .left_out = {2}}),
              Pointwise(FloatNear(1e-4), Values{30, 45, 0, 45, 30, 30}));
}

TEST(AngleCircle, TellsAWedgeFromAGap) {
  const auto wedge_of = [](const Geometry& geometry) {
    return AngleCircle(geometry, pi).wedge().value_or(Wedge{}).width / kDegree;
  };
  EXPECT_NEAR(wedge_of({even_angles(170, 170 * kDegree)}), 11, 1e-9);
  EXPECT_NEAR(wedge_of({even_angles(20, 2 * pi / 3)}), 66, 1e-9);
  EXPECT_NEAR(wedge_of({even_angles(3000, 170 * kDegree)}), 10, 0.1);
  EXPECT_EQ(wedge_of({.angles = even_angles(180), .left_out = {5, 6, 7, 8, 9, 10}}), 0);
  EXPECT_EQ(wedge_of({even_angles(900, 20 * pi)}), 0);
  EXPECT_EQ(wedge_of({even_angles(8)}), 0);
  const Values random = noise(2000, 4);
  Geometry scattered;
  for (const float value : random) scattered.angles.push_back(value * pi);
  EXPECT_EQ(wedge_of(scattered), 0);
}

TEST(FieldWidth, GrowsForHalfAcquisitionsAlone) {
  const std::vector<double> whole_turn = even_angles(90, 2 * pi);
  EXPECT_EQ(field_width({whole_turn, 1, 100, 9.5}), 180);
  EXPECT_EQ(field_width({whole_turn, 1, 100, 89.5}), 180);
  EXPECT_EQ(field_width({whole_turn, 1, 100, 55}), 100);
  EXPECT_EQ(field_width({even_angles(90), 1, 100, 9.5}), 100);
}

double center_of(Geometry geometry, float noise_level) {
  Values sinograms = phantom_sinograms(geometry);
  const Values added = noise(std::ssize(sinograms), 6);
  for (std::size_t i = 0; i < sinograms.size(); ++i) sinograms[i] += 3 + noise_level * added[i];
  sinograms[7] = kNan;
  geometry.center.reset();
  return find_center(test_device(), geometry, on_device(sinograms));
}

TEST(Center, IsFoundWithinAQuarterOfAPixel) {
  std::vector<double> with_end = even_angles(120);
  with_end.push_back(pi);
  std::vector<double> uneven = even_angles(240, -pi);
  const Values jitter = noise(240, 7);
  for (std::size_t i = 0; i < uneven.size(); ++i) uneven[i] += 1 + 0.01 * jitter[i];
  Dice(8).shuffle(uneven);

  for (const Geometry& geometry : {Geometry{even_angles(180), 2, 256, 128},
                                   {even_angles(90), 1, 255, 119.3},
                                   {with_end, 3, 200, 110.75},
                                   {uneven, 2, 301, 141.6},
                                   {even_angles(181, 2 * pi), 2, 256, 133.1},
                                   {even_angles(200, 2 * pi), 5, 256, 40.4}}) {
    EXPECT_NEAR(center_of(geometry, 0), *geometry.center, 0.25);
    EXPECT_NEAR(center_of(geometry, 1), *geometry.center, 0.25);
  }
}

// The noise reaches a tenth of the highest value, and the first and last two projections alone would not do.
TEST(Center, IsFoundInAFineAndNoisyScan) {
  for (const double center : {121.2, 127.5, 134.9})
    EXPECT_NEAR(center_of({even_angles(1500), 2, 256, center}, 12), center, 0.25);
}

TEST(Center, PassesOverProjectionsThatAreLeftOut) {
  Geometry geometry{
      .angles = even_angles(180), .rows = 1, .columns = 128, .center = 61.3, .left_out = {0, 179}};
  Values sinograms = phantom_sinograms(geometry);
  const Values rubbish = noise(128, 2);
  for (const Index first : {0, 179 * 128})
    std::ranges::transform(rubbish, &sinograms[first], [](float x) { return 500 * x; });
  EXPECT_NEAR(find_center(test_device(), geometry, on_device(sinograms)), 61.3, 0.25);
}

TEST(Sweep, IsToldFromTheProjections) {
  const auto found = [](const Sweep& sweep, double center) {
    Geometry geometry{sweep.angles(200), 2, 128, center};
    Values sinograms = phantom_sinograms(geometry);
    std::ranges::transform(sinograms, noise(std::ssize(sinograms), 3), sinograms.begin(),
                           [](float value, float added) { return value + added / 20; });
    geometry.center.reset();
    const std::optional<Sweep> result = find_sweep(test_device(), geometry, on_device(sinograms));
    return result ? std::pair(result->degrees, result->has_end_point) : std::pair(0.0, false);
  };
  for (const Sweep sweep : {Sweep{180, false}, Sweep{180, true}, Sweep{360, false}, Sweep{360, true}})
    EXPECT_EQ(found(sweep, 66.2), std::pair(sweep.degrees, sweep.has_end_point));
  EXPECT_EQ(found({360, false}, 30.4).first, 360);
  for (const double degrees : {120, 270}) EXPECT_EQ(found({degrees}, 66.2).first, 0) << degrees;
}

TEST(Center, IsNotGuessed) {
  expect_error<UsageError>("steps of at most 15", [] { center_of({even_angles(6), 1, 64}, 0); });
  // The sample stood still, though the angles say otherwise.
  Values still;
  for (Index i = 0; i < 90 * 128; ++i)
    still.push_back(static_cast<float>(std::exp(static_cast<double>(i % 128) / 128)));
  expect_error<UsageError>("rotation stopped early",
                           [&] { find_center(test_device(), {even_angles(90), 1, 128}, on_device(still)); });
  expect_error<UsageError>("span half a turn", [] { center_of({even_angles(100, 2), 1, 64}, 0); });
  expect_error<UsageError>("span half a turn", [] { center_of({{1.0}, 1, 64}, 0); });
  const Geometry geometry{even_angles(90), 16, 128};
  for (const Values& values : {Values(184320, 0.3F), noise(184320, 9)})
    expect_error<UsageError>("blank or noise",
                             [&] { find_center(test_device(), geometry, on_device(values)); });
}

}  // namespace
}  // namespace weft::tomo
