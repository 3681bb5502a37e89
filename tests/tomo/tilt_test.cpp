#include "tests/support/expect_error.hpp"
#include "tests/tomo/tilted_scans.hpp"
#include "tomo/angles.hpp"
#include "tomo/whole_turn.hpp"

namespace weft::tomo {
namespace {

// The axes, a diagonal, a repeat, and angles beyond a turn.
const std::vector<double> kAngles{0, pi / 2, pi, -pi / 4, -1e-9, 1, 1, 2.2, 4, 9.1, -pi / 2};

void expect_adjoint(Projector& projector) {
  const Values x = noise(projector.slice_box().size(), 2);
  Values y = projection_of(projector, x);
  const Values projected = y;
  std::ranges::transform(y, noise(std::ssize(y), 3), y.begin(), std::plus());
  EXPECT_NEAR(dot(x, back_projection_of(projector, y)) / dot(projected, y), 1, 1e-5);
}

TEST(Tilt, MatchesTheProjectionsOfGaussiansAndIsAdjoint) {
  const std::vector<Place> places{{7.3, -8, 2}, {-9, 4.5, -3.2}};
  // Some Gaussians leave the detector, and must not come back in at its other end.
  for (const double degrees : {30, -61, 88}) {
    const Geometry geometry{kAngles, 21, 30, 16.3, 35, {}, degrees * kDegree, 22};
    Projector projector(test_device(), geometry);
    const Values volume = sampled(geometry, [&](double x, double y, double z) {
      double sum = 0;
      for (const auto& [a, b, c] : places) sum += bell(std::hypot(x - a, y - b, z - c), 1.5);
      return sum;
    });
    EXPECT_LT(relative_error(projection_of(projector, volume), gaussian_projections(geometry, places, 1.5)),
              2e-4)
        << degrees;
    expect_adjoint(projector);
  }
}

TEST(Tilt, SmallVolumesAreAdjoint) {
  for (const Geometry& geometry :
       {Geometry{{0.3}, 1, 1, {}, {}, {}, 0.5}, Geometry{{0, 2, 4}, 2, 5, 1.5, 4, {}, -0.7, 3}}) {
    Projector projector(test_device(), geometry);
    expect_adjoint(projector);
  }
}

TEST(Tilt, WithNoneHostArraysGiveWhatSlicesDo) {
  const Geometry geometry{kAngles, 5, 16, 7.25};
  Projector slices(test_device(), geometry);
  Projector streamed(test_device(), geometry, {}, Residence::host);
  Values volume = noise(slices.slice_box().size(), 1);
  Values found(slices.sinogram_box().size());
  streamed.project(on_host(volume), on_host(found));
  EXPECT_LT(relative_error(found, projection_of(slices, volume)), 3e-4);
  expect_error<UsageError>("the plan is for host arrays", [&] { projection_of(streamed, volume); });
}

TEST(Tilt, KeepsToABudgetWithTheSameResults) {
  const Geometry geometry{even_angles(30, 2 * pi), 40, 32, {}, {}, {}, 0.4, 36};
  Projector roomy(test_device(), geometry);
  Values volume = noise(roomy.slice_box().size(), 1);
  Values scan = projection_of(roomy, volume);
  const Values back = back_projection_of(roomy, scan);
  EXPECT_EQ(roomy.memory().host_workspace, 0);
  EXPECT_EQ(roomy.memory().device_total(), Projector::device_bytes(test_device(), geometry));

  const Bytes least = Projector::device_bytes(test_device(), geometry, 1);
  expect_error<MemoryError>("the budget is", [&] { Projector(test_device(), geometry, least - 1); });
  Projector tight(test_device(), geometry, least);
  EXPECT_GT(tight.memory().host_workspace, 0);
  EXPECT_LT(relative_error(projection_of(tight, volume), scan), 1e-6);
  Projector(test_device(), geometry, 2 * least, Residence::host).back_project(on_host(scan), on_host(volume));
  EXPECT_LT(relative_error(volume, back), 1e-6);
}

// Each wave packet has its frequencies about one place: outside the missing cone, or on its axis.
TEST(Tilt, FilteredBackProjectionGivesTheObjectLessTheCone) {
  const Geometry geometry{even_angles(120, 2 * pi), 48, 56, 27.4, 40, {}, 35 * kDegree, 36};
  const auto packet = [](double kx, double ky, double kz) {
    return [=](double x, double y, double z) {
      return bell(std::hypot(x - 2, y + 1, z), 3.5) * std::cos(kx * x + ky * y + kz * z);
    };
  };
  const Values seen = sampled(geometry, packet(1.4, 0.9, 0.4));
  Values object = sampled(geometry, packet(0, 0, 1.9));
  std::ranges::transform(object, seen, object.begin(), std::plus());
  Projector projector(test_device(), geometry);
  const Values filtered = applied(RampFilter(test_device(), geometry), projection_of(projector, object));
  EXPECT_LT(relative_error(back_projection_of(projector, filtered), seen), 1e-3);
}

TEST(Tilt, AWholeTurnShowsItsCenterAndThatItIsTilted) {
  const std::vector<Place> places{{14, -8, 2}, {-19, 4, -3}, {3, 17, 0}, {-5, -9, 3}};
  for (const double degrees : {0, 15, -40}) {
    Geometry geometry{even_angles(150, 2 * pi), 32, 64, 34.3, {}, {}, degrees * kDegree};
    Values scan = gaussian_projections(geometry, places, 2);
    const Values speckle = noise(std::ssize(scan), 4);
    // Noise, and a beam that drifts from side to side.
    for (Index i = 0; i < std::ssize(scan); ++i)
      scan[i] += 0.2F * speckle[i] + 3e-8F * static_cast<float>(i * (i % 64));
    const Array<float> sinograms = on_device(scan);
    geometry.center.reset();
    EXPECT_NEAR(find_center(test_device(), geometry, sinograms), 34.3, 0.25) << degrees;
    geometry.center = 20;
    EXPECT_EQ(
        looks_tilted(DeviceImages(test_device(), {32, 64}, sinograms, "sinograms", {}).rows(), geometry),
        degrees != 0)
        << degrees;
  }
}

TEST(Tilt, AWrongCenterDoesNotMakeAHalfAcquisitionLookTilted) {
  Geometry geometry{even_angles(180, 2 * pi), 2, 128, 100.3};
  const Array<float> sinograms = on_device(disc_sinograms(geometry, {{3, -2, 48, 0.008},
                                                                     {-20, 10, 12, 0.01},
                                                                     {18, -15, 9, -0.006},
                                                                     {10, 25, 6, 0.015},
                                                                     {-8, -28, 4, 0.02},
                                                                     {30, 10, 3, 0.02}}));
  const DeviceImages images(test_device(), {2, 128}, sinograms, "sinograms", {});
  for (const double center : {64.0, 99.0, 100.3, 110.0}) {
    geometry.center = center;
    EXPECT_FALSE(looks_tilted(images.rows(), geometry)) << center;
  }
}

TEST(Tilt, FindsTheCenterOfAFlatSampleThatFillsTheView) {
  const Values scatter = noise(1500, 5);
  std::vector<Place> places;
  for (std::size_t i = 0; i < scatter.size(); i += 3)
    places.push_back({50 * scatter[i], 50 * scatter[i + 1], 2 * scatter[i + 2]});
  const Values flaws = noise(Index{8} * 48, 6);
  // At a small tilt, and at a larger one with a flawed flat.
  for (const auto& [degrees, flaw] : {std::pair(10, 0.1F), {40, 2.0F}}) {
    Geometry geometry{even_angles(120, 2 * pi), 8, 48, 21.6, {}, {}, degrees * kDegree};
    Values scan = gaussian_projections(geometry, places, 1.5);
    for (std::size_t i = 0; i < scan.size(); ++i) scan[i] += flaw * flaws[i % flaws.size()];
    const Array<float> sinograms = on_device(scan);
    geometry.center.reset();
    EXPECT_NEAR(find_center(test_device(), geometry, sinograms), 21.6, 0.25) << degrees;
    EXPECT_TRUE(
        looks_tilted(DeviceImages(test_device(), {8, 48}, sinograms, "sinograms", {}).rows(), geometry))
        << degrees;
  }
}

TEST(Tilt, RefusesWhatItCannotDo) {
  Geometry geometry{even_angles(40), 8, 32, {}, {}, {}, 0.5};
  const Array<float> speckle = on_device(noise(Index{40} * 8 * 32, 1));
  expect_error<UsageError>("needs a whole turn", [&] { find_center(test_device(), geometry, speckle); });
  geometry.angles = even_angles(40, 2 * pi);
  expect_error<UsageError>("symmetric about no column",
                           [&] { find_center(test_device(), geometry, speckle); });
  for (const double tilt : {30.0, -pi / 2, double{NAN}}) {
    geometry.tilt = tilt;
    expect_error<UsageError>("less than a quarter turn", [&] { Projector(test_device(), geometry); });
  }
  expect_error<UsageError>("There are 0 slices",
                           [&] { Projector(test_device(), {{0}, 1, 4, {}, {}, {}, 0.1, 0}); });
}

}  // namespace
}  // namespace weft::tomo
