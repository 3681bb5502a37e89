#include "tests/cli/rod_test.hpp"
#include "tests/tomo/tilted_scans.hpp"

namespace weft::tomo {
namespace {

using Iterating = RodTest;

TEST_F(Iterating, TotalVariationHalvesTheErrorOfFewAngles) {
  GrainRod rod(15);
  const ScanArrays scan = rod.expose();
  const double by_fbp = error_of(rod, scan, {.center = rod.center});
  EXPECT_GT(by_fbp, 0.13);
  run(scan, {.center = rod.center, .method = Method::tv});
  EXPECT_LT(rod.error(slice_of(last.volume, 4), 4), by_fbp / 2);

  const ReconstructOptions short_run{
      .center = rod.center, .method = Method::tv, .iterations = 5, .positive = true};
  const std::vector<float> shared = run(scan, short_run).volume;
  EXPECT_EQ(std::ranges::min(shared), 0);
  on_first_rank(
      [&] { EXPECT_LT(difference(reconstruct(test_device(), scan, short_run).volume, shared), 2e-3); });
}

TEST_F(Iterating, LeastSquaresReachTheObjectAndReportAFallingResidual) {
  GrainRod rod;
  const ScanArrays scan = rod.expose();
  const double by_fbp = error_of(rod, scan);
  for (const bool positive : {false, true}) {
    std::vector<double> residuals;
    const auto listen = [&](std::string_view stage, Index /*done*/, Index /*total*/) {
      constexpr std::string_view kStart = "iterating, residual ";
      if (stage.starts_with(kStart)) residuals.push_back(std::stod(std::string(stage.substr(kStart.size()))));
    };
    EXPECT_LT(error_of(rod, scan,
                       {.method = Method::cgls, .iterations = 20, .positive = positive, .progress = listen}),
              1.3 * by_fbp);
    ASSERT_EQ(residuals.size(), 20);
    EXPECT_TRUE(std::ranges::is_sorted(residuals, std::greater()));
    EXPECT_NEAR(residuals.back(), number("residual"), 1e-4);
    EXPECT_LT(residuals.back(), 0.02);
    EXPECT_EQ(std::ranges::min(last.volume) >= 0, positive);
  }
  expect_error<UsageError>("go with --method", [&] { run(scan, {.iterations = 3}); });
}

TEST_F(Iterating, BlocksOfRowsGiveTheSlicesOfTheWhole) {
  GrainRod rod(15, 60);
  const ScanArrays scan = rod.expose();
  const ReconstructOptions whole{.center = rod.center, .lean = 0, .method = Method::tv, .iterations = 8};
  on_first_rank([&] {
    const Reconstruction all = reconstruct(test_device(), scan, whole);
    EXPECT_EQ(all.parameters.at("block_rows"), Attribute(Index{60}));
    ReconstructOptions tight = whole;
    tight.memory_budget = driver_room(test_device().info()) + 18_MiB;
    const Reconstruction blocks = reconstruct(test_device(), scan, tight);
    EXPECT_LT(std::get<Index>(blocks.parameters.at("block_rows")), 60);
    EXPECT_LT(difference(blocks.volume, all.volume), 1e-3);
    tight.memory_budget = driver_room(test_device().info()) + 4_MiB;
    expect_error<MemoryError>("33 rows together", [&] { reconstruct(test_device(), scan, tight); });
  });
}

TEST_F(Iterating, BothMethodsExplainATiltedScanBetterThanBackProjection) {
  const Geometry geometry{even_angles(40, 2 * pi), 27, 40, 20.3, {}, {}, pi / 6, 14};
  const std::vector<std::array<double, 3>> places{{9, -5, 2}, {-11, 3, -3}};
  const Values scan = gaussian_projections(geometry, {{9, -5, 2}, {-11, 3, -3}}, 1.8);
  Values truth(std::size_t{14} * 40 * 40);
  for (int i = 0; i < std::ssize(truth); ++i) {
    const int slice = i / 1600;
    const int row = i / 40 % 40;
    for (const auto& [x, y, z] : places)
      truth[i] += static_cast<float>(
          std::exp(-std::pow(std::hypot(i % 40 - 20 - x, 20 - row - y, slice - 7 - z) / 1.8, 2) / 2));
  }
  const ScanArrays arrays{.rows = 27, .columns = 40, .projections = scan, .angles = geometry.angles};
  ReconstructOptions options{.center = 20.3, .tilt = 30, .height = 14, .attenuation = true};
  const double by_fbp = relative_error(run(arrays, options).volume, truth);
  options.positive = true;
  options.iterations = 30;
  for (const Method method : {Method::cgls, Method::tv}) {
    options.method = method;
    EXPECT_LT(relative_error(run(arrays, options).volume, truth), by_fbp / 2);
  }
}

}  // namespace
}  // namespace weft::tomo
