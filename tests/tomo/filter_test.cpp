#include <complex>

#include "local/tables/host_fft.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/tomo/scans.hpp"

namespace weft::tomo {
namespace {

// The sizes of the projector's own tests, whose kernels these share.
const Geometry kScan{even_angles(150), 3, 128};

TEST(RampFilter, AndBackProjectionGiveTheSlicesWithTheirMean) {
  std::vector<double> crowded = even_angles(150);
  for (double& angle : crowded) angle = 1 - angle - 0.1 * std::sin(2 * angle);
  std::vector<double> whole_turn = even_angles(149, 2 * pi);
  whole_turn.push_back(2 * pi);

  for (const Geometry& geometry : {kScan, {crowded, 3, 128, 62.7}, {whole_turn, 3, 128, 64.5}}) {
    Array<float> sinograms = on_device(phantom_sinograms(geometry));
    Array<float> slices(test_device(), 3 * 128 * Index{128});
    RampFilter(test_device(), geometry).apply(sinograms);
    Projector(test_device(), geometry).back_project(sinograms, slices);
    const Values found = within_circle(geometry, slices.download());
    const Values expected = within_circle(geometry, phantom_slices(geometry));
    EXPECT_LT(relative_error(found, expected), 2e-3);
    const Values ones(found.size(), 1);
    EXPECT_NEAR(dot(found, ones) / dot(expected, ones), 1, 1e-3);
  }
}

// A cylinder of attenuation 1, whose middle lies 3 pixels right of the axis.
Values cylinder_sinograms(const Geometry& geometry, double radius) {
  Values sinograms;
  for (const double angle : geometry.angles) {
    for (Index i = 0; i < geometry.rows * geometry.columns; ++i) {
      const double s =
          static_cast<double>(i % geometry.columns) - geometry.center.value() - 3 * std::cos(angle);
      sinograms.push_back(static_cast<float>(2 * std::sqrt(std::max(0.0, radius * radius - s * s))));
    }
  }
  return sinograms;
}

// The farthest from 1 that the slices are, within `reach` of the axis.
double cylinder_error(const Geometry& geometry, const Values& sinograms, double reach,
                      Extension extension = Extension::cylinder) {
  const Index width = geometry.slice_width.value_or(geometry.columns);
  Array<float> filtered = on_device(sinograms);
  Array<float> slices(test_device(), geometry.rows * width * width);
  RampFilter(test_device(), geometry, Window::hann, {}, extension).apply(filtered);
  Projector(test_device(), geometry).back_project(filtered, slices);
  const Values values = slices.download();
  double worst = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const double error = std::abs(values[i] - 1);
    if (std::hypot(i % width - width / 2, i / width % width - width / 2) < reach && !(error <= worst))
      worst = error;
  }
  return worst;
}

TEST(RampFilter, ExtendsASampleThatIsWiderThanTheDetector) {
  for (const std::vector<double>& angles : {even_angles(150), even_angles(150, 2 * pi)}) {
    const Geometry geometry{angles, 3, 128, 62.7};
    for (const double radius : {70, 190, 500})
      EXPECT_LT(cylinder_error(geometry, cylinder_sinograms(geometry, radius), 58), 0.15) << radius;
    EXPECT_GT(cylinder_error(geometry, cylinder_sinograms(geometry, 190), 58, Extension::zero), 2);
  }
}

TEST(RampFilter, JoinsAHalfAcquisitionOnEitherSide) {
  std::vector<double> with_end = even_angles(149, -2 * pi);
  with_end.push_back(-2 * pi);
  for (Geometry geometry : {Geometry{even_angles(150, 2 * pi), 3, 128, 12.3}, {with_end, 3, 128, 114.6}}) {
    geometry.slice_width = field_width(geometry);
    EXPECT_EQ(geometry.slice_width, 232);
    EXPECT_LT(cylinder_error(geometry, cylinder_sinograms(geometry, 105), 95), 0.02);
  }
}

TEST(RampFilter, GivesTheWeightOfProjectionsThatAreLeftOutToTheOthers) {
  const Geometry geometry{
      .angles = even_angles(150), .rows = 3, .columns = 128, .center = 64, .left_out = {0, 70, 71, 72}};
  Values sinograms = cylinder_sinograms(geometry, 50);
  for (const Index projection : geometry.left_out)
    std::fill_n(&sinograms[projection * 3 * 128], 3 * 128, NAN);
  EXPECT_LT(cylinder_error(geometry, sinograms, 40), 0.005);
  expect_error<UsageError>("Frame 150 is to be left out", [] {
    RampFilter(test_device(), {.angles = kScan.angles, .columns = 8, .left_out = {150}});
  });
}

TEST(RampFilter, SmallScansStayWithinTheirArrays) {
  for (const Geometry& geometry :
       {Geometry{even_angles(6, 2 * pi), 2, 8, 1.5}, {even_angles(6, 2 * pi), 2, 8, 7.5}}) {
    for (const float value : applied(RampFilter(test_device(), geometry), cylinder_sinograms(geometry, 12)))
      EXPECT_LT(std::abs(value), 3);
  }
}

TEST(RampFilter, WindowsTaperAWave) {
  // A third of a cycle per pixel, fading out towards both ends.
  Values waves;
  for (int i = 0; i < 150 * 3 * 128; ++i) {
    const double x = i % 128 - 64;
    waves.push_back(static_cast<float>(std::cos(2 * pi * x / 3) * std::exp(-x * x / 1000)));
  }
  for (const auto& [window, taper] : {std::pair{Window::none, 1.0},
                                      {Window::shepp_logan, 0.827},
                                      {Window::cosine, 0.5},
                                      {Window::hamming, 0.31},
                                      {Window::hann, 0.25}}) {
    const float peak = applied(RampFilter(test_device(), kScan, window), waves)[64];
    EXPECT_NEAR(peak / (pi / 150 / 3), taper, 2e-3);
  }
}

// L is 3.14 pixels.
const Paganin kPaganin{.delta_over_beta = 1000, .energy_kev = 20, .distance = 0.02, .pixel_size = 3.16e-6};
// Margins of 64 to 70 pad it to one length, so the tests share their kernels.
constexpr Index kSide = 98;
const Shape kImageStack{2, kSide, kSide};

// What a detector sees of a wave after Fresnel propagation, on a grid that is fine enough for it.
Values propagated(std::vector<std::complex<double>> wave, Index side, double step) {
  const double wavelength = 1.23984199e-9 / kPaganin.energy_kev;
  const HostFft<double> fft(side);
  // The propagator is separable. Each turn takes the rows, and stores them as columns.
  for (int turn = 0; turn < 2; ++turn) {
    std::vector<std::complex<double>> turned(wave.size());
    for (Index y = 0; y < side; ++y) {
      auto row = fft({wave.begin() + y * side, wave.begin() + (y + 1) * side});
      for (Index k = 0; k < side; ++k) {
        const double f = static_cast<double>(std::min(k, side - k)) / (static_cast<double>(side) * step);
        row[k] *= std::polar(1 / static_cast<double>(side), -pi * wavelength * kPaganin.distance * f * f);
      }
      row = fft(row);
      for (Index x = 0; x < side; ++x) turned[x * side + y] = row[(side - x) % side];
    }
    wave = turned;
  }
  Values image(kSide * kSide);
  const Index fine = side / kSide;
  for (Index i = 0; i < side * side; ++i)
    image[i / side / fine * kSide + i % side / fine] +=
        static_cast<float>(std::norm(wave[i]) / static_cast<double>(fine * fine));
  return image;
}

TEST(ImageFilter, PaganinGivesBackTheThicknessOfASphere) {
  constexpr Index kFineSide = 3 * kSide;
  const double step = kPaganin.pixel_size / 3;
  const double radius = 20 * kPaganin.pixel_size;
  const double mu =
      100;  // Per metre. It is 4 pi beta / lambda, and the phase falls delta / (2 beta) as fast.
  std::vector<std::complex<double>> wave;
  for (Index i = 0; i < kFineSide * kFineSide; ++i) {
    const double r = step * std::hypot(i % kFineSide - 145, i / kFineSide - 145);
    const double thickness = 2 * std::sqrt(std::max(0.0, radius * radius - r * r));
    wave.push_back(std::exp(-mu * thickness / 2 * std::complex<double>(1, kPaganin.delta_over_beta)));
  }
  Values images = propagated(wave, kFineSide, step);
  images.resize(2 * images.size(), 1);

  Array<float> array = on_device(images);
  ImageFilter(test_device(), kImageStack, {kPaganin}).apply(array);
  Correction(test_device()).minus_log(array);
  const Values found = array.download();
  EXPECT_NEAR(found[48 * kSide + 48] / mu / (2 * radius), 1, 0.02);
  // The sphere's curve focuses the beam, which without the filter makes the centre 5% too thick.
  EXPECT_GT(-std::log(images[48 * kSide + 48]) / mu / (2 * radius), 1.04);
  EXPECT_NEAR(found[48 * kSide + 64] / mu / (2 * radius), 0.6, 0.012);
}

// The first image has a step along its rows, and the second along its columns. Edges go on as they are.
TEST(ImageFilter, ASoftStepMatchesItsConvolutions) {
  const auto steps = [](auto profile) {
    Values images;
    for (Index i = 0; i < 2 * kSide * kSide; ++i)
      images.push_back(
          static_cast<float>(profile(i < kSide * kSide ? i % kSide - 12 : i / kSide % kSide - 83)));
    return images;
  };
  const auto blurred = [](double x, double variance) { return std::erfc(-x / std::sqrt(2 * variance)) / 2; };
  const auto sharpened = [&](double x) { return 4 * blurred(x, 4) - 3 * blurred(x, 4 + 2.25); };
  const auto retrieved = [&](double x) {
    const double length = std::sqrt(1.23984199e-9 / 20 * 0.02 * 1000 / (4 * pi)) / 3.16e-6;
    double sum = 0;
    for (int i = -600; i < 600; ++i)
      sum += sharpened(x + (i + 0.5) / 10) * std::exp(-std::abs(i + 0.5) / 10 / length);
    return sum / (20 * length);
  };
  const Values images = steps([&](double x) { return blurred(x, 4); });
  const Unsharp unsharp{.sigma = 1.5, .coefficient = 3};
  EXPECT_LT(relative_error(applied(ImageFilter(test_device(), kImageStack, {.unsharp = unsharp}), images),
                           steps(sharpened)),
            1e-5);
  std::map<Index, double> known;
  for (Index x = -kSide; x < kSide; ++x) known[x] = retrieved(static_cast<double>(x));
  EXPECT_LT(relative_error(applied(ImageFilter(test_device(), kImageStack, {kPaganin, unsharp}), images),
                           steps([&](Index x) { return known.at(x); })),
            1e-4);
}

TEST(Retrieval, HasAMarginAndRefusesBadParameters) {
  EXPECT_EQ(Retrieval{}.margin(), 0);
  EXPECT_EQ((Retrieval{kPaganin, Unsharp{2, 1}}.margin()), 72);
  EXPECT_EQ((Retrieval{Paganin{250, 20, 0.1, 1e-6}}.margin()), 134);
  const auto refuses = [](const std::string& words, const Retrieval& retrieval,
                          const Shape& shape = kImageStack) {
    expect_error<UsageError>(words, [&] { ImageFilter(test_device(), shape, retrieval); });
  };
  refuses("energy is 0", {Paganin{250, 0, 0.1, 1e-6}});
  refuses("distance is -1", {Paganin{250, 20, -1, 1e-6}});
  refuses("delta / beta is nan", {Paganin{NAN, 20, 1, 1e-6}});
  refuses("Check the units", {Paganin{250, 20, 100, 1e-9}});
  refuses("sigma is 0", {.unsharp = Unsharp{0, 1}});
  refuses("coefficient is inf", {.unsharp = Unsharp{1, INFINITY}});
  refuses("3 axes", {kPaganin}, {8, 8});
}

class CountingDriver : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    allocated += bytes;
    return ForwardingDriver::allocate(bytes);
  }

  Bytes allocated = 0;
};

template <class Operator, class... Settings>
void expect_bytes(const std::tuple<Settings...>& sizes, auto... others) {
  const auto driver = std::make_shared<CountingDriver>(driver_of(test_device()));
  const Device device = detail::DeviceState{driver, limits_of(test_device())}.wrap();
  const Bytes bytes =
      std::apply([&](const auto&... all) { return Operator::device_bytes(device, all...); }, sizes);
  const auto make = [&](Bytes budget) {
    std::apply([&](const auto&... all) { Operator(device, all..., others..., budget); }, sizes);
  };
  expect_error<MemoryError>("the budget is", [&] { make(bytes / 4); });
  EXPECT_EQ(driver->allocated, 0);
  make(bytes);
  EXPECT_EQ(driver->allocated, bytes);
}

TEST(Operators, TakeTheBytesThatTheyAnnounce) {
  expect_bytes<ImageFilter>(std::tuple(kImageStack, Retrieval{kPaganin}));
  expect_bytes<StripeFilter>(std::tuple(kScan), 5);
  expect_bytes<RampFilter>(std::tuple(kScan), Window::none);
  expect_bytes<Projector>(std::tuple(kScan));
}

}  // namespace
}  // namespace weft::tomo
