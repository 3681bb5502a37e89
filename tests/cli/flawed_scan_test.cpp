#include <random>
#include <sstream>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"
#include "tomo/angles.hpp"

// Scans as instruments leave them, through the command with its defaults.
namespace weft::cli {
namespace {

using tomo::kDegree;

constexpr Index kRows = 8;
constexpr Index kColumns = 64;
constexpr Index kPixels = kRows * kColumns;
constexpr Index kProjections = 120;
constexpr Index kReferences = 4;
constexpr double kDark = 100;

struct Rod {
  double x;
  double y;
  double sigma;
};

/// Gaussian rods in a noisy detector. The stack has the darks, then the flats, then the projections.
struct Stack {
  explicit Stack(double degrees = 180, double axis = 33.3, double size = 1)
      : rods{{0, 0, 8 * size}, {12 * size, 8 * size, 2.5}, {-6 * size, -15 * size, 2.5}} {
    std::mt19937 generator(1);
    std::uniform_real_distribution<double> noise(-1, 1);
    for (Index frame = 0; frame < 2 * kReferences + kProjections; ++frame) {
      const Index step = std::max<Index>(0, frame - 2 * kReferences);
      keys.push_back(frame < kReferences ? 2 : (frame < 2 * kReferences ? 1 : 0));
      angles.push_back(degrees * static_cast<double>(step) / kProjections);
      for (Index pixel = 0; pixel < kPixels; ++pixel) {
        const double beam = keys.back() == 2 ? 0 : 30000 + 300 * static_cast<double>(pixel % 5);
        const double s = static_cast<double>(pixel % kColumns) - axis;
        const double light =
            beam * (keys.back() == 0 ? std::exp(-attenuation(angles.back() * kDegree, s)) : 1);
        counts.push_back(std::round(kDark + light + noise(generator) * (2 + std::sqrt(light))));
      }
    }
  }

  [[nodiscard]] double attenuation(double angle, double s) const {
    double sum = 0;
    for (const auto& [x, y, sigma] : rods)
      sum += 0.03 * sigma * std::sqrt(2 * std::numbers::pi) *
             bell((s - x * std::cos(angle) - y * std::sin(angle)) / sigma);
    return sum;
  }

  [[nodiscard]] double density(double x, double y) const {
    double sum = 0;
    for (const Rod& rod : rods) sum += 0.03 * bell(std::hypot(x - rod.x, y - rod.y) / rod.sigma);
    return sum;
  }

  /// Changes each value of some frames, given its pixel.
  void change(Interval frames, const std::function<double(double value, Index row, Index column)>& changed) {
    for (Index i = frames.first * kPixels; i < frames.end() * kPixels; ++i)
      counts[i] = changed(counts[i], i % kPixels / kColumns, i % kColumns);
  }

  static double bell(double x) { return std::exp(-x * x / 2); }

  std::vector<Rod> rods;
  std::vector<double> counts;
  std::vector<double> keys;
  std::vector<double> angles;
  std::vector<double> times;
};

constexpr Interval kAllFrames{0, 2 * kReferences + kProjections};
constexpr Interval kProjectionFrames{2 * kReferences, kProjections};

class FlawedScan : public SharedFolderTest {
 protected:
  /// Returns the relative error of slice 4, within the circle that it holds.
  double error_of(const Stack& stack, const std::string& flags = "") {
    make_file("scan.nx", [&](SampleFile& file) {
      file.add("/e/instrument/detector/data", H5T_IEEE_F32LE, {std::ssize(stack.keys), kRows, kColumns},
               stack.counts);
      file.add_series("/e/instrument/detector/image_key", stack.keys);
      if (!stack.angles.empty()) file.add_series("/e/sample/rotation_angle", stack.angles, "deg");
      if (!stack.times.empty()) file.add_series("/e/instrument/detector/count_time", stack.times, "s");
    });
    std::vector<std::string> arguments{"reconstruct", folder / "scan.nx", folder / "out.h5", "--force",
                                       "--slices=4"};
    std::istringstream words(flags);
    for (std::string word; words >> word;) arguments.push_back(word);
    recorded =
        reconstruct(comm, test_device(), std::get<ReconstructRequest>(parse_arguments(arguments).request))
            .parameters;

    slice = read_stored({folder / "out.h5", "/data"});
    const Index width = slice.shape[1];
    double errors = 0;
    double squares = 0;
    for (Index i = 0; i < width * width; ++i) {
      const Index x = i % width - width / 2;
      const Index y = width / 2 - i / width;
      if (std::hypot(x, y) > 0.44 * static_cast<double>(width)) continue;
      const double expected = stack.density(static_cast<double>(x), static_cast<double>(y));
      errors += std::norm(slice.values[i] - expected);
      squares += expected * expected;
    }
    return std::sqrt(errors / squares);
  }

  void expect_refusal(const std::string& words, const Stack& stack, const std::string& flags = "") {
    expect_error<UsageError>(words, [&] { error_of(stack, flags); });
  }

  /// Twice what noise leaves.
  static constexpr double kRight = 0.05;
  Attributes recorded;
  StoredArray slice;
};

TEST_F(FlawedScan, ACleanOneNeedsNoRepair) {
  EXPECT_LT(error_of(Stack()), kRight);
  for (const char* name :
       {"bad_pixel_count", "zinger_count", "bad_projection_count", "bad_flat_count", "bad_dark_count"})
    EXPECT_EQ(recorded.at(name), Attribute(Index{0})) << name;
}

TEST_F(FlawedScan, BadPixelsAndZingersAreRepairedAndCounted) {
  Stack stack;
  stack.change(kAllFrames, [](double value, Index row, Index column) {
    return column == 12 ? 65535 : (row == 4 && column == 40 ? kDark + std::fmod(value, 3) : value);
  });
  stack.change({50, 10}, [](double value, Index, Index column) { return column == 25 ? 0 : value; });
  for (const Index frame : {1, 5, 70}) stack.counts[frame * kPixels + 4 * kColumns + 30 + frame % 7] += 20000;
  EXPECT_LT(error_of(stack), kRight);
  EXPECT_EQ(recorded.at("bad_pixel_count"), Attribute(2 * kProjections + 10));
  EXPECT_EQ(recorded.at("zinger_count"), Attribute(Index{3}));
  EXPECT_GT(error_of(stack, "--center 33.3 --keep-bad-pixels"), 0.3);
  EXPECT_GT(error_of(stack, "--center 33.3 --keep-zingers"), 2 * kRight);
}

TEST_F(FlawedScan, AGapAlongTheSliceIsBridgedFromRowsBeyondIt) {
  Stack stack;
  stack.change(kAllFrames, [](double value, Index row, Index) { return row >= 1 && row <= 6 ? 0 : value; });
  EXPECT_LT(error_of(stack), kRight);
  stack.change(kAllFrames, [](double value, Index row, Index) { return row == 7 ? 0 : value; });
  EXPECT_NEAR(error_of(stack), 1, 1e-6);
  EXPECT_EQ(recorded.at("unlit_rows"), Attribute("4"));
}

TEST_F(FlawedScan, BadFramesAreLeftOutAndNamed) {
  Stack stack;
  std::swap_ranges(&stack.counts[0], &stack.counts[kPixels], &stack.counts[5 * kPixels]);
  stack.change({40, 2}, [](double value, Index, Index) { return kDark + std::fmod(value, 5); });
  stack.change({90, 1}, [](double, Index, Index) { return NAN; });
  stack.change({100, 1}, [](double, Index, Index) { return 0; });
  stack.keys[100] = 3;
  EXPECT_LT(error_of(stack), kRight);
  EXPECT_EQ(recorded.at("bad_projections"), Attribute("40-41,90"));
  EXPECT_EQ(recorded.at("bad_flats"), Attribute("5"));
  EXPECT_EQ(recorded.at("bad_darks"), Attribute("0"));

  stack.change({110, 18}, [](double, Index, Index) { return 0; });
  expect_refusal("The frames 40-41,90,110-127", stack);
  expect_refusal("The frames 40-41,90,110-127", stack, "--center 33.3");
}

TEST_F(FlawedScan, AStrayFlatOrAMissingAngleDoesNotMoveTheCentre) {
  Stack stack;
  std::copy_n(&stack.counts[5 * kPixels], kPixels, &stack.counts[8 * kPixels]);
  stack.angles[50] = stack.angles[70] = NAN;
  EXPECT_LT(error_of(stack), kRight);
  EXPECT_EQ(recorded.at("bad_projections"), Attribute("8,50,70"));
}

TEST_F(FlawedScan, OverexposedFlatsAreRefused) {
  Stack stack;
  stack.change(kAllFrames, [](double value, Index, Index) { return std::min(value, 16383.0); });
  expect_refusal("overexposed", stack);
}

TEST_F(FlawedScan, APartOfAFrameThatIsMissingIsRefusedWithARemedy) {
  Stack stack;
  // Too little of each row for the frames to count as blank.
  stack.change({60, 4}, [](double value, Index, Index column) { return column < 42 ? 0 : value; });
  expect_refusal("--leave-out 60-63", stack);
  EXPECT_LT(error_of(stack, "--leave-out 60-63"), kRight);
}

TEST_F(FlawedScan, ExposuresAreEqualized) {
  Stack stack;
  stack.times.assign(kAllFrames.count, 0.2);
  for (const Interval frames : {Interval{kReferences, kReferences}, Interval{20, 30}}) {
    stack.change(frames, [](double value, Index, Index) { return kDark + (value - kDark) / 2; });
    std::fill_n(&stack.times[frames.first], frames.count, 0.1);
  }
  EXPECT_LT(error_of(stack), kRight);

  Stack untimed;
  untimed.change({kReferences, kReferences},
                 [](double value, Index, Index) { return kDark + (value - kDark) / 2; });
  expect_refusal("--flat-scale", untimed);
  EXPECT_LT(error_of(untimed, "--flat-scale 2"), kRight);
}

TEST_F(FlawedScan, AHalfAcquisitionFillsAWiderSliceEvenWithoutAngles) {
  Stack stack(360, 8.4, 2);
  stack.angles.clear();
  EXPECT_LT(error_of(stack), 2 * kRight);
  EXPECT_NEAR(std::get<double>(recorded.at("center")), 8.4, 0.1);
  EXPECT_EQ(slice.shape, (Shape{1, 112, 112}));
  EXPECT_EQ(recorded.at("angles_source"), Attribute("found"));

  stack.change({110, 18}, [](double, Index, Index) { return 0; });
  expect_refusal("--sweep", stack);
  expect_refusal("of the whole turn", stack, "--sweep 360");
  expect_refusal("of the whole turn", Stack(300, 8.4, 2), "--center 8.4");
}

TEST_F(FlawedScan, AnglesShortOfHalfATurnNeedAFlag) {
  const Stack stack(150);
  expect_refusal("--limited-angles", stack, "--center 33.3");
  expect_refusal("leave out 31.2 degrees. (--center", stack, "--limited-angles");
  EXPECT_LT(error_of(stack, "--limited-angles --center 33.3"), 0.5);
  EXPECT_NEAR(std::get<double>(recorded.at("missing_degrees")), 31.25, 1e-6);
}

TEST_F(FlawedScan, ValuesWithoutFlatsAreNotGuessedAt) {
  Stack stack;
  std::fill_n(stack.keys.begin(), 2 * kReferences, 3);
  expect_refusal("name the flats with --flats", stack);
  stack.change(kProjectionFrames, [](double value, Index row, Index column) {
    return (value - kDark) / (30000 + 300 * static_cast<double>((row * kColumns + column) % 5));
  });
  EXPECT_LT(error_of(stack), kRight);
  stack.change(kProjectionFrames, [](double value, Index, Index) { return -std::log(value); });
  expect_refusal("--attenuation", stack);
  EXPECT_LT(error_of(stack, "--attenuation"), kRight);
  // As of a sample that is wider than the detector.
  stack.change(kProjectionFrames, [](double value, Index, Index) { return value + 0.2; });
  expect_refusal("--attenuation", stack);
}

TEST_F(FlawedScan, StripesGoBeforeTheFilterSpreadsThem) {
  const std::string paganin = "--center 33.3 --paganin 100 --energy 20 --distance 5cm --pixel-size 2um ";
  Stack striped;
  striped.change(kProjectionFrames, [](double value, Index, Index column) {
    return column == 7 || column == 58 ? 0.8 * value : value;
  });
  const auto rings_with = [&](const std::string& flags) {
    error_of(Stack(), paganin + flags);
    const Numbers clean = slice.values;
    error_of(striped, paganin + flags);
    double sum = 0;
    for (std::size_t i = 0; i < clean.size(); ++i) sum += std::norm(slice.values[i] - clean[i]);
    return std::sqrt(sum);
  };
  EXPECT_LT(rings_with("--rings"), rings_with("") / 5);
}

}  // namespace
}  // namespace weft::cli
