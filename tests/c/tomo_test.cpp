#include <weftfft/tomo.h>

#include "tests/c/handles.hpp"
#include "tests/tomo/tilted_scans.hpp"

namespace weft::c {
namespace {

using FloatValues = std::vector<float>;

class Floats {
 public:
  explicit Floats(const FloatValues& values) : size_(values.size()) {
    ok(weftfft_array_create(device(), std::ssize(values) * 4, &array_));
    ok(weftfft_array_upload(array_, 0, values.data(), std::ssize(values) * 4, nullptr));
  }

  operator weftfft_view() const { return weftfft_array_view(array_); }

  [[nodiscard]] FloatValues download() const {
    FloatValues values(size_);
    ok(weftfft_array_download(array_, 0, values.data(), std::ssize(values) * 4, nullptr));
    return values;
  }

 private:
  std::size_t size_;
  Owned<weftfft_array, weftfft_array_destroy> array_;
};

using OwnedStackFilter = Owned<weftfft_stack_filter, weftfft_stack_filter_destroy>;

// The sizes of the operators' own tests, whose kernels this shares.
TEST(Tomography, ReconstructsAFlawedScan) {
  constexpr Index kPixels = Index{3} * 128;
  tomo::Geometry scan{.rows = 3, .columns = 128, .center = 62.7};
  for (int i = 0; i < 150; ++i) scan.angles.push_back(i * std::numbers::pi / 150);
  FloatValues counts = tomo::phantom_sinograms(scan);
  for (float& value : counts) value = 20000 * std::exp(-value / 100);
  std::fill_n(&counts[70 * kPixels], kPixels, 0);
  counts[10 * kPixels + 128 + 5] = 65535;

  const Floats projections(counts);
  const Floats flats(FloatValues(2 * kPixels, 20000));
  const Floats dark(FloatValues(kPixels, 0));
  std::vector<unsigned char> bad(150, 1);
  std::array<unsigned char, 2> bad_flats{};
  ok(weftfft_find_bad_frames(device(), 3, 128, {projections, bad.data()}, {flats, bad_flats.data()}, {},
                             nullptr));
  EXPECT_EQ(std::ranges::count(bad, 1), 1);
  EXPECT_EQ(bad[70], 1);
  const Floats flat(FloatValues(kPixels, 0));
  ok(weftfft_average_frames(device(), 3, 128, {flats, bad_flats.data()}, flat, nullptr));

  const Floats data(counts);
  Owned<weftfft_correction, weftfft_correction_destroy> correction;
  ok(weftfft_correction_create(device(), WEFTFFT_KEEP_BAD_PIXELS, &correction));
  ok(weftfft_correction_normalize(correction, projections, flat, dark, 128, data, nullptr));
  ok(weftfft_correction_minus_log(correction, data, nullptr));
  weftfft_repair_counts repaired{};
  ok(weftfft_correction_take_repair_counts(correction, nullptr, &repaired));
  EXPECT_EQ(std::pair(repaired.bad_pixels, repaired.zingers), std::pair(Index{0}, Index{1}));

  weftfft_geometry geometry{
      .angles = scan.angles.data(), .angle_count = 150, .rows = 3, .columns = 128, .left_out = bad.data()};
  double center = 0;
  ok(weftfft_find_center(device(), &geometry, data, nullptr, &center));
  EXPECT_NEAR(center, 62.7, 0.25);
  geometry.center = &center;
  ok(weftfft_field_width(&geometry, &geometry.slice_width));
  EXPECT_EQ(geometry.slice_width, 128);

  OwnedStackFilter ramp;
  ok(weftfft_ramp_filter_create(device(), &geometry, WEFTFFT_WINDOW_NONE, WEFTFFT_EXTENSION_CYLINDER, 0,
                                &ramp));
  ok(weftfft_stack_filter_apply(ramp, data, nullptr));
  Owned<weftfft_projector, weftfft_projector_destroy> projector;
  ok(weftfft_projector_create(device(), &geometry, 0, &projector));
  const Floats slices(FloatValues(kPixels * 128, 0));
  ok(weftfft_projector_back_project(projector, data, slices, nullptr));
  FloatValues found = tomo::within_circle(scan, slices.download());
  for (float& value : found) value *= 100;
  EXPECT_LT(tomo::relative_error(found, tomo::within_circle(scan, tomo::phantom_slices(scan))), 0.05);

  const Floats phantom(tomo::phantom_slices(scan));
  ok(weftfft_projector_project(projector, phantom, data, nullptr));
  scan.center = center;
  EXPECT_LT(tomo::relative_error(data.download(), tomo::phantom_sinograms(scan)), 1e-3);
}

TEST(Tomography, FiltersStacksInPlace) {
  const std::array<double, 2> angles{0, 1};
  const weftfft_geometry geometry{.angles = angles.data(), .angle_count = 2, .rows = 1, .columns = 16};
  FloatValues striped(32, 1);
  striped[5] = striped[16 + 5] = 3;
  const Floats sinograms(striped);
  OwnedStackFilter stripes;
  ok(weftfft_stripe_filter_create(device(), &geometry, WEFTFFT_DEFAULT, 0, &stripes));
  ok(weftfft_stack_filter_apply(stripes, sinograms, nullptr));
  EXPECT_THAT(sinograms.download(), testing::Each(1));
  const Floats transmission(striped);
  ok(weftfft_stack_filter_apply_to_transmission(stripes, transmission, nullptr));
  EXPECT_THAT(transmission.download(), testing::Each(testing::FloatNear(1, 1e-6)));

  // A Gaussian's peak has 1 / (2 pi sigma^2) of a pixel's value.
  FloatValues spot(Index{2} * 98 * 98);
  spot[49 * 98 + 49] = 1;
  const Floats images(spot);
  const weftfft_retrieval retrieval{.unsharp_sigma = 1.5, .unsharp_coefficient = 3};
  OwnedStackFilter sharpen;
  ok(weftfft_image_filter_create(device(), 2, 98, 98, &retrieval, 0, &sharpen));
  ok(weftfft_stack_filter_apply(sharpen, images, nullptr));
  EXPECT_NEAR(images.download()[49 * 98 + 49], 4 - 3 / (2 * std::numbers::pi * 2.25), 1e-4);
}

TEST(Tomography, NamesBadArguments) {
  const auto expect_usage_error = [](weftfft_status status, const char* words) {
    EXPECT_EQ(status, WEFTFFT_USAGE_ERROR);
    EXPECT_THAT(weftfft_last_error(), testing::HasSubstr(words));
  };
  const double angle = 0;
  const weftfft_geometry geometry{.angles = &angle, .angle_count = 1, .rows = 1, .columns = 8};
  const weftfft_geometry no_angles{.angle_count = 1, .rows = 1, .columns = 8};
  OwnedStackFilter filter;
  expect_usage_error(weftfft_ramp_filter_create(nullptr, &geometry, 0, 0, 0, &filter), "device is null");
  expect_usage_error(weftfft_ramp_filter_create(device(), &no_angles, 0, 0, 0, &filter), "angles is null");
  expect_usage_error(weftfft_ramp_filter_create(device(), &geometry, 5, 0, 0, &filter), "weftfft_window");
  expect_usage_error(weftfft_stack_filter_apply(nullptr, {}, nullptr), "filter is null");
  EXPECT_EQ(weftfft_ramp_filter_create(device(), &geometry, 0, 0, 1, &filter), WEFTFFT_MEMORY_ERROR);
}

TEST(Tomography, ProjectsATiltedVolumeOverTheRanksFromTheHost) {
  const tomo::Geometry scan{{0.4, 2, 4}, 20, 24, {}, {}, {}, 0.6, 16};
  const weftfft_geometry geometry{
      .angles = scan.angles.data(), .angle_count = 3, .rows = 20, .columns = 24, .tilt = 0.6, .height = 16};
  const weftfft_options options{.residence = WEFTFFT_ON_HOST};
  Owned<weftfft_projector, weftfft_projector_destroy> projector;
  ok(weftfft_projector_create_over(device(), MPI_COMM_WORLD, &geometry, &options, &projector));
  weftfft_box part{};
  weftfft_box views{};
  ok(weftfft_projector_boxes(projector, &part, &views));

  const FloatValues all = tomo::sampled(
      scan, [](double x, double y, double z) { return tomo::bell(std::hypot(x - 2, y + 3, z - 1), 1.5); });
  FloatValues slices;
  for (Index z = 0; z < 16; ++z)
    std::copy_n(&all[(z * 24 + part.start[1]) * 24], part.shape[1] * 24, std::back_inserter(slices));
  FloatValues found(views.shape[0] * 20 * 24);
  ok(weftfft_projector_project(projector, {slices.data(), std::ssize(slices) * 4},
                               {found.data(), std::ssize(found) * 4}, nullptr));
  const FloatValues exact = tomo::gaussian_projections(scan, {{2, -3, 1}}, 1.5);
  const auto first = exact.begin() + views.start[0] * 20 * 24;
  EXPECT_LT(tomo::relative_error(found, {first, first + std::ssize(found)}), 1e-3);
}

}  // namespace
}  // namespace weft::c
