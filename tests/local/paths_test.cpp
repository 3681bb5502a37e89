#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

#include "core/element.hpp"
#include "core/error_bound.hpp"
#include "core/text.hpp"
#include "graph/local_graph.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"
#include "tests/support/values.hpp"
#include "verify/reference.hpp"

// Every kind, in both precisions, down every path of the planner. Each case takes one path on the strided
// axis and another on the contiguous one, and the two precisions swap them.
namespace weft {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

enum class Parity { even, odd };

// A length whose core has `points` points. An odd length needs an odd number.
Index length_for(Kind kind, Index points, Parity parity) {
  if (kind == Kind::c2c) return points;
  if (kind == Kind::dct1) return points + 1;
  if (kind == Kind::dst1) return points - 1;
  return parity == Parity::even ? 2 * points : points;
}

class Paths : public testing::TestWithParam<std::tuple<Kind, Element>> {
 protected:
  static std::string run(Index even_core, Index odd_core, Norm norm, Placement placement,
                         const Limits& limits) {
    const auto [kind, precision] = GetParam();
    Shape shape{length_for(kind, even_core, Parity::even), length_for(kind, odd_core, Parity::odd)};
    if (is_double(precision)) std::swap(shape[0], shape[1]);
    if (kind != Kind::r2c)
      return expect_right({shape, {kind}, precision, norm}, {.placement = placement}, limits);
    return expect_right({shape, {Kind::none, Kind::r2c}, precision, norm}, {.placement = placement}, limits) +
           expect_right({shape, {Kind::r2c, Kind::none}, precision, norm}, {.placement = placement}, limits);
  }

  static Parity turn() {
    return static_cast<int>(std::get<Kind>(GetParam())) % 2 == 0 ? Parity::even : Parity::odd;
  }
};

TEST_P(Paths, OneStageAndSeveral) {
  EXPECT_THAT(run(48, 17, Norm::ortho, Placement::in_place, modest_limits()),
              AllOf(ContainsRegex("radices 8\\*6;"), ContainsRegex("radices 17;")));
}

TEST_P(Paths, RaderAndBluestein) {
  const bool even_is_prime = turn() == Parity::even;
  EXPECT_THAT(run(even_is_prime ? 37 : 166, even_is_prime ? 83 : 37, Norm::backward, Placement::out_of_place,
                  modest_limits()),
              AllOf(ContainsRegex("Rader"), ContainsRegex("Bluestein")));
}

// The cofactors take one outer stage, and two.
TEST_P(Paths, RaderWithACofactor) {
  EXPECT_THAT(run(4 * 37, 21 * 41, Norm::ortho, Placement::in_place, modest_limits()),
              AllOf(ContainsRegex(" 4 times Rader"), ContainsRegex("21 times Rader")));
}

TEST_P(Paths, FourStepPlainAndWithBluestein) {
  const bool even_is_smooth = turn() == Parity::even;
  EXPECT_THAT(run(even_is_smooth ? 96 : 83, even_is_smooth ? 83 : 105, Norm::ortho,
                  Placement::overwrite_input, tiny_limits()),
              AllOf(ContainsRegex("length [0-9]+, radices [^;]*; four-step"),
                    ContainsRegex("Bluestein[^;]*; four-step")));
}

INSTANTIATE_TEST_SUITE_P(EveryKind, Paths,
                         testing::Combine(testing::ValuesIn(kAllKinds), testing::Values(f32, f64)),
                         [](const auto& test) {
                           return std::string(name_of(std::get<Kind>(test.param))) + "_" +
                                  std::string(name_of(std::get<Element>(test.param)));
                         });

// The cores are 6 * 6, 8 * 5, 10 * 5 and 8 * 8, so the last radix is odd or even.
TEST(Columns, JoinTheirPairsInRegisters) {
  for (const auto& [kind, length] :
       {std::pair(Kind::r2c, 72), {Kind::dct2, 80}, {Kind::dst3, 100}, {Kind::dct1, 41}, {Kind::dst1, 63}}) {
    const Transform transform{{length, 21}, {kind, Kind::none}, kind == Kind::dct2 ? f64 : f32, Norm::ortho};
    for (const PassStep& step : transform_graph(transform, {}, modest_limits(), 1_GiB).resources.passes)
      EXPECT_TRUE(step.plan.has_paired_stage) << length;
    expect_right(transform);
  }
}

TEST(Columns, PassThroughSharedMemoryInSlices) {
  Limits limits = modest_limits();
  limits.shared_bytes = 4_KiB;
  limits.most_slices = 4;
  EXPECT_THAT(expect_right({{108, 21}, {Kind::c2c, Kind::none}}, {.placement = Placement::in_place}, limits),
              ContainsRegex("in 4 slices"));
  EXPECT_THAT(expect_right({{120, 37}, {Kind::dct2, Kind::none}, f64}, {}, limits), ContainsRegex("slices"));
  limits.largest_radix = 16;
  EXPECT_THAT(expect_right({{343, 9}, {Kind::c2c, Kind::none}}, {}, limits),
              ContainsRegex("7\\*7\\*7.*slices"));
}

// The inverse stores two reals at a time where the array allows.
TEST(Rows, OfRealsMayStartAnywhere) {
  const Transform transform{{3, 600}, {Kind::none, Kind::r2c}};
  LocalPlan plan(test_device(), transform);
  const Values values = random_values(1800, f32, 1);
  const Values expected = reference_transform(checked(transform), Direction::forward, values);
  AnyArray spectrum(test_device(), cf32, std::ssize(expected));
  spectrum.upload_bytes(encode(expected, cf32));
  for (const Index start : {0, 1}) {
    AnyArray reals(test_device(), f32, 1801);
    plan.inverse(spectrum.view(), reals.view().part(start, 1800));
    std::vector<std::byte> bytes(1800 * sizeof(float));
    reals.download_bytes(bytes, start);
    EXPECT_LT(errors_of(decode(bytes, f32), values).largest, error_bound(checked(transform)));
  }
}

TEST(LongLines, ThreeLevels) {
  EXPECT_THAT(expect_right({{2, 2520}, {Kind::none, Kind::c2c}}, {}, tiny_limits()),
              ContainsRegex("\\|.*\\|.*four-step"));
  EXPECT_THAT(expect_right({{1009}, {Kind::dct2}, f64}, {}, tiny_limits()),
              ContainsRegex("Bluestein.*\\|.*\\|"));
}

TEST(LongLines, LevelsWithSeveralStages) {
  EXPECT_THAT(
      expect_right({{3, 2 * 36 * 40}, {Kind::none, Kind::r2c}, f64}, {.placement = Placement::in_place},
                   [] {
                     Limits limits = modest_limits();
                     limits.shared_bytes = 8_KiB;
                     return limits;
                   }()),
      ContainsRegex("\\* ?[0-9]+ \\| [0-9]+\\*"));
  EXPECT_THAT(expect_right({{9703}}), ContainsRegex("Bluestein.*\\*[0-9]+ \\| [0-9]+\\*"));
}

TEST(LongLines, ColumnsThatWouldStarveABlock) {
  Limits limits = tiny_limits();
  limits.sector_bytes = 32;
  for (const auto& [kind, length] : {std::pair(Kind::c2c, 60), {Kind::r2c, 160}, {Kind::dst4, 120}}) {
    EXPECT_THAT(expect_right({{length, 130}, {kind, Kind::none}}, {}, limits), ContainsRegex("four-step"));
  }
}

// The spectrum of one impulse is known exactly, which saves a reference of this size.
TEST(LongLines, APrimeNearTenMillion) {
  constexpr Index kPrime = 9999991;
  constexpr Index kPlace = 1234567;
  const Transform transform = checked({{kPrime}});
  LocalPlan plan(test_device(), transform, {.placement = Placement::in_place});
  std::vector<std::complex<float>> values(kPrime);
  values[kPlace] = 1;
  Array<std::complex<float>> data(test_device(), kPrime);
  data.upload(values);
  plan.forward(data);
  values = data.download();
  const double bound = error_bound(transform);
  Index wrong = 0;
  for (Index k = 0; k < kPrime; ++k) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(k * kPlace % kPrime) / kPrime;
    wrong += std::abs(std::complex<double>(values[k]) - std::polar(1.0, angle)) < bound ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(WholeLines, ManyRoundsOfFewThreads) {
  Limits limits = modest_limits();
  limits.threads_per_block = 64;
  EXPECT_THAT(expect_right({{2, 7986}, {Kind::none, Kind::dst2}}, {}, limits),
              ContainsRegex("1 line and 64 threads"));
}

TEST(WholeLines, RowsWithPaddingAgainstBankConflicts) {
  EXPECT_THAT(expect_right({{5, 2 * 875}, {Kind::none, Kind::dct2}}), ContainsRegex("radices 25\\*7\\*5"));
}

TEST(WholeLines, TheLargestRadices) {
  EXPECT_THAT(expect_right({{17, 1024}, {Kind::none, Kind::c2c}}), ContainsRegex("radices 32\\*32"));
  EXPECT_THAT(expect_right({{31, 27 * 25}}),
              AllOf(ContainsRegex("radices 31;"), ContainsRegex("radices 27\\*25")));
}

// The convolution has not a point to spare in the first case.
TEST(Bluestein, IsShorterForARealLineOfOddLength) {
  EXPECT_THAT(expect_right({{3, 107}, {Kind::none, Kind::r2c}}, {}, modest_limits()),
              ContainsRegex("r2c of length 107, Bluestein of length 160"));
  EXPECT_THAT(expect_right({{83, 5}, {Kind::r2c, Kind::none}, f64, Norm::ortho}, {}, tiny_limits()),
              ContainsRegex("c2r of length 83, Bluestein of length 1[2-4][^;]*; four-step"));
}

TEST(Bluestein, SplitsAColumnThatHasABlockToItself) {
  Limits limits = modest_limits();
  limits.shared_bytes = 2_KiB;
  limits.sector_bytes = 0;
  EXPECT_THAT(expect_right({{83, 400}, {Kind::c2c, Kind::none}}, {}, limits),
              ContainsRegex("Bluestein[^;]*; 1 line"));
  limits.sector_bytes = 32;
  EXPECT_THAT(expect_right({{83, 400}, {Kind::c2c, Kind::none}}, {}, limits),
              ContainsRegex("Bluestein[^;]*; four-step"));
}

}  // namespace
}  // namespace weft
