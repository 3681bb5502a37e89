#include <png.h>

#include "tests/cli/rod_test.hpp"

namespace weft::tomo {
namespace {

using QuickLook = RodTest;

TEST_F(QuickLook, AStepAndARegionPickFromTheWholeVolume) {
  GrainRod rod(150, 40);
  const ScanArrays scan = rod.expose();
  const std::vector<float> all = run(scan).volume;
  // The first step reads the rows between, and the second does not.
  for (const auto& [step, count] : {std::pair<Index, Index>{3, 11}, {17, 3}}) {
    run(scan, {.slices = Range{2, count}, .slice_step = step, .region = SliceRegion{{10, 30}, {41, 7}}});
    ASSERT_EQ(last.shape, (Shape{count, 30, 7}));
    std::vector<float> expected;
    for (Index i = 0; i < count * 30 * 7; ++i)
      expected.push_back(
          slice_of(all, 2 + i / 210 * step)[(10 + i / 7 % 30) * GrainRod::kWidth + 41 + i % 7]);
    EXPECT_LT(difference(last.volume, expected), 1e-4) << step;
    EXPECT_EQ(last.parameters.at("region"), Attribute(Shape{10, 39, 41, 47}));
  }
  EXPECT_EQ(run(scan, {.bin = 2, .slice_step = 8, .region = SliceRegion{{10, 30}, {40, 56}}}).shape,
            (Shape{5, 15, 28}));
  expect_error<UsageError>("0 to 95", [&] { run(scan, {.region = SliceRegion{{0, 97}, {0, 1}}}); });
  expect_error<UsageError>("no slice 40", [&] { run(scan, {.slices = Range{0, 3}, .slice_step = 20}); });
}

TEST_F(QuickLook, ASweepHasTheSliceOfEachCentreAndALabelledSheet) {
  GrainRod rod;
  const ScanArrays scan = rod.expose();
  ReconstructOptions options{.centers = CenterSweep{48.1, 50.5, 0.6}};
  const std::vector<float> sweep = run(scan, options).volume;
  ASSERT_EQ(last.shape[0], 5);
  for (const Index i : {0, 2, 4}) {
    run(scan, {.slices = Range{4, 1}, .center = 48.1 + 0.6 * static_cast<double>(i)});
    EXPECT_LT(difference(slice_of(sweep, i), last.volume), 1e-4) << i;
  }
  EXPECT_LT(rod.error(slice_of(sweep, 2), 4), rod.error(slice_of(sweep, 1), 4) / 2);

  options.output = folder / "sweep.h5";
  options.preview = folder / "sheet.png";
  run(scan, options);
  png_image sheet{};
  sheet.version = PNG_IMAGE_VERSION;
  ASSERT_NE(png_image_begin_read_from_file(&sheet, options.preview.c_str()), 0);
  std::vector<std::uint8_t> pixels(std::size_t{sheet.width} * sheet.height);
  ASSERT_NE(png_image_finish_read(&sheet, nullptr, pixels.data(), 0, nullptr), 0);
  // Three tiles across, each twice the slice's size, with dots of two pixels.
  ASSERT_EQ(sheet.width, 3 * 194 - 2);
  const auto glyph_at = [&](std::size_t left) {
    std::string dots;
    for (std::size_t i = 0; i < 15; ++i)
      dots += pixels[(4 + i / 3 * 2) * sheet.width + left + i % 3 * 2] > 0 ? '#' : '.';
    return dots;
  };
  EXPECT_EQ(glyph_at(2), "#.##.####..#..#") << "the 4 of 48.10";
  EXPECT_EQ(glyph_at(2 * 194 + 2 + 8), "####.####..####") << "the 9 of 49.30";

  expect_error<UsageError>("of one slice",
                           [&] { run(scan, {.slices = Range{0, 2}, .centers = options.centers}); });
  expect_error<UsageError>("at most 400", [&] { run(scan, {.centers = CenterSweep{1, 90, 0.01}}); });
}

TEST_F(QuickLook, TheCentresUncertaintyCoversItsErrorAndGrowsWithTheNoise) {
  GrainRod rod;
  double least = 0;
  for (const double photons : {20'000, 100}) {
    rod.photons = photons;
    double sum = 0;
    for (rod.seed = 1; rod.seed <= 4; ++rod.seed) {
      run(rod.expose(), {.slices = Range{4, 1}});
      EXPECT_LT(std::abs(number("center") - rod.center), 3 * number("center_uncertainty")) << photons;
      sum += number("center_uncertainty");
    }
    EXPECT_GT(sum / 4, least);
    EXPECT_LT(sum / 4, 0.5);
    least = 1.5 * sum / 4;
  }
}

}  // namespace
}  // namespace weft::tomo
