#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

#include "graph/local_graph.hpp"
#include "tests/dist/filter_trial.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/counting_driver.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

// Filters on one device. MPI is never initialised here.
namespace weft {
namespace {

using enum Kind;
using enum Padding;
using enum Placement;
using enum Sample;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

std::string expect_right(const FilterCase& trial, Placement placement,
                         const Limits& limits = modest_limits()) {
  const Device device = with_limits(test_device(), limits);
  Filter filter(device, trial.filtering, {.placement = placement});
  expect_right(filter, device, trial, placement);
  return filter.report();
}

std::string expect_right(const Filtering& filtering, Sample sample, const Limits& limits = modest_limits()) {
  return expect_right(with_sample(filtering, sample), in_place, limits);
}

TEST(FilterPasses, ShareATripWhereTheDeviceAllowsIt) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  Limits limits = modest_limits();
  limits.fusion_bytes = 4_KiB;
  EXPECT_THAT(expect_right({{11, 9, 10}, {r2c}, f32, {}, {16, 12, 16}, edge}, real_formula, limits),
              HasSubstr("in the same trip"));
}

// The filter in the smallest pieces that a workspace of some bytes asks for.
std::string expect_right_in_pieces(const FilterCase& trial, Placement placement, Mode mode, Bytes workspace) {
  Limits limits = modest_limits();
  limits.least_chunk = 256;
  const Device device = with_limits(test_device(), limits);
  Filter filter(device, trial.filtering,
                {.placement = placement,
                 .residence = mode == Mode::streamed ? Residence::host : Residence::device,
                 .mode = mode,
                 .workspace = Workspace(device, workspace)});
  EXPECT_LE(filter.memory().workspace, workspace);
  expect_right(filter, device, trial, placement);
  return filter.report();
}

// The pieces are uneven, and each must find its own frequencies and its own part of the multiplier.
TEST(FilterModes, PiecesGiveTheSameValues) {
  const Filtering volume{{7, 9, 10}, {r2c}, f32, {}, {10, 11, 12}, edge};
  EXPECT_THAT(expect_right_in_pieces(with_sample(volume, complex_array), in_place, Mode::lean, 3_KiB),
              ContainsRegex("pieces through the workspace: [^\n]*multiplied"));
  EXPECT_THAT(expect_right_in_pieces(with_sample(volume, real_formula), out_of_place, Mode::streamed, 16_KiB),
              ContainsRegex("pieces from the host: [^\n]*multiplied"));
}

TEST(FilterModes, ABatchMakesOneRoundTripFromTheHost) {
  const std::string report =
      expect_right_in_pieces(with_sample({{17, 6, 6}, {none, dct2, r2c}, f32, {}, {17, 8, 8}}, real_array),
                             in_place, Mode::streamed, 1_MiB);
  EXPECT_THAT(report, ContainsRegex("apply:\n[^\n]*from the host[^\n]*\nadjoint:"));
}

TEST(FilterModes, ATightBudgetTakesTheLeanMode) {
  const Filtering filtering{{60, 60, 60}, {r2c}, f32, {}, {128, 128, 128}};
  const Limits limits = limits_of(test_device());
  const auto within = [&](Bytes bytes) {
    return filter_graph(design_of(filtering), in_place, budget_of({}, bytes, {1_GiB}, limits), limits);
  };
  const Graph fast = within(1_GiB);
  const Bytes tight = fast.memory.device_total() - fast.memory.workspace / 2;
  EXPECT_EQ(fast.mode, Mode::fast);
  EXPECT_EQ(within(tight).mode, Mode::lean);
  EXPECT_LE(within(tight).memory.device_total(), tight);
}

class RandomFilterInPieces : public testing::TestWithParam<int> {};

TEST_P(RandomFilterInPieces, IsRight) {
  Dice dice(GetParam());
  const FilterCase trial = random_filter(dice, dice.between(2, 4), 400);
  const Placement placement = random_placement(dice);
  const Mode mode = GetParam() % 2 == 0 ? Mode::lean : Mode::streamed;
  Limits limits = dice.one_in(3) ? tiny_limits() : modest_limits();
  limits.least_chunk = 256;
  const Device device = with_limits(test_device(), limits);
  Filter filter(device, trial.filtering,
                {.placement = placement,
                 .residence = mode == Mode::lean ? Residence::device : Residence::host,
                 .mode = mode});
  expect_right(filter, device, trial, placement);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFilterInPieces, testing::Range(0, seed_count(2)));

class EveryKind : public testing::TestWithParam<int> {
 protected:
  static Padding padding() { return static_cast<Padding>(GetParam()); }
};

// The first axis has the fused filter, and the paddings give each type its turn. Some margins are wider than
// the data.
TEST_P(EveryKind, CosinesAndSines) {
  for (std::vector kinds : {std::vector{dct1, dct2, dct3, dct4}, std::vector{dst2, dst3, dst4, dst1}}) {
    std::ranges::rotate(kinds, kinds.begin() + GetParam());
    expect_right(
        with_sample({{3, 2, 4, 2}, kinds, f64, {}, {8, 7, 5, 4}, padding(), {3, 4, 0, 2}}, real_formula),
        static_cast<Placement>(GetParam() % 3));
  }
}

TEST_P(EveryKind, Fourier) {
  expect_right(with_sample({{5, 2, 3}, {c2c, none, r2c}, f32, {}, {12, 2, 10 + GetParam() % 2}, padding()},
                           GetParam() < 2 ? complex_formula : complex_array),
               out_of_place);
}

INSTANTIATE_TEST_SUITE_P(EveryPadding, EveryKind, testing::Range(0, 4));

TEST(FusedFilter, InRegistersOverSeveralStages) {
  EXPECT_THAT(expect_right({{24, 19}, {c2c, none}, cf32, {}, {48, 19}}, complex_formula),
              HasSubstr("padded from 24, multiplied and back, cropped to 24, radices 8*6"));
  EXPECT_THAT(expect_right({{3, 7}, {none, c2c}, cf64, {}, {3, 60}, edge}, real_array),
              HasSubstr("multiplied and back, folded to 7"));
}

TEST(FusedFilter, ThroughSharedMemory) {
  EXPECT_THAT(expect_right({{5, 50}, {none, r2c}, f32, {}, {5, 96}, reflect}, complex_array),
              ContainsRegex("r2c .* multiplied and back, .* radices 8\\*6"));
  EXPECT_THAT(expect_right({{30, 3}, {c2c, none}, cf32, {}, {37, 3}, symmetric}, complex_formula),
              ContainsRegex("multiplied and back, .* Rader"));
  EXPECT_THAT(expect_right({{2, 166}, {none, dct2}, cf64}, real_formula),
              ContainsRegex("multiplied and back, Bluestein"));
  EXPECT_THAT(expect_right({{3, 200}, {none, r2c}, f32, {}, {3, 296}, edge}, complex_array),
              ContainsRegex("multiplied and back, .* 4 times Rader"));
  EXPECT_THAT(expect_right({{111, 9}, {c2c, none}, cf64}, complex_formula),
              ContainsRegex("multiplied and back, 3 times Rader"));
}

const Filtering kLongLines{{2, 5}, {none, r2c}, f32, {}, {2, 200}, reflect};

TEST(FusedFilter, LongLinesTakeSeveralPasses) {
  EXPECT_THAT(expect_right(kLongLines, complex_formula, tiny_limits()),
              AllOf(ContainsRegex("multiplied, .* four-step"), HasSubstr("folded to 5, copy")));
  // A block holds this line, but not its spectrum beside it.
  EXPECT_THAT(expect_right({{70, 5}, {c2c, none}, cf32, {}, {80, 5}, edge}, real_array, tiny_limits()),
              AllOf(HasSubstr("multiplied and back, cropped"), HasSubstr("folded to 70, copy")));
}

TEST(FusedFilter, AComplexFactorMixesThePartsOfCosines) {
  EXPECT_THAT(expect_right({{6, 3}, {dct2, none}, cf32}, complex_formula), HasSubstr("multiplied and back"));
  EXPECT_THAT(expect_right({{80}, {dct4}, cf32}, complex_array, tiny_limits()),
              HasSubstr("multiplied, copy"));
}

class RandomFilter : public testing::TestWithParam<int> {};

TEST_P(RandomFilter, IsRight) {
  const int seed = GetParam();
  Dice dice(seed);
  const FilterCase trial = random_filter(dice, dice.between(1, 3), Index{30} << seed % 7);
  const Placement placement = random_placement(dice);
  expect_right(trial, placement, dice.one_in(3) ? tiny_limits() : modest_limits());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFilter, testing::Range(0, seed_count(2)));

TEST(Formula, EveryOperationHasItsValue) {
  const Formula formula{
      "if(f == 0, 3, 0.1 / f) + if(f0 < -0.25, 1, 0) + if(f0 <= -0.25, 2, 0) + if(f0 > .25, i, 0)\n"
      " + if(f0 >= 0.25, 4, 0) - if(f0 != 0.125, 0, b) + -2^2 + 2^3^-1 + (1 + i*f0)^-3 + a^f0 + 8/4/2 - 1 - "
      "1\n"
      " + abs(f0) + abs(f0 + i) + conj(exp(f0 - 2*pi*i*f0)) * re(2 + i) * im(1 - 3e-1*i) + sqrt(1 + f0) + "
      "f^3\n"
      " + log(a + f0) + sin(f0) * cos(3*f0) + tanh(2*f0) + sinc(3*f0) + min(f0, 0.1) * max(f0, -b/8) + "
      "exp(-f0)\n"
      " + min(1e30 * 1e30, 1 / 0) ^ -1",
      {{"a", 1.5}, {"b", 2}}};
  const Gain gain = [](const std::vector<long double>& frequencies) {
    using namespace std;
    using namespace std::complex_literals;
    const long double f = frequencies[0];
    const long double pi = numbers::pi_v<long double>;
    const long double steps =
        (f < -0.25 ? 1 : 0) + (f <= -0.25 ? 2 : 0) + (f >= 0.25 ? 4 : 0) - (f == 0.125 ? 2 : 0);
    return (f == 0 ? 3 : 0.1L / abs(f)) + steps + (f > 0.25 ? 1il : 0il) - 4.0L + cbrt(2.0L) +
           pow(1.0L + 1il * f, -3) + pow(1.5L, f) - 1.0L + abs(f) + hypot(f, 1.0L) -
           0.6L * exp(f + 2il * pi * f) + sqrt(1 + f) + abs(f * f * f) + log(1.5L + f) + sin(f) * cos(3 * f) +
           tanh(2 * f) + (f == 0 ? 1 : sin(3 * pi * f) / (3 * pi * f)) + min(f, 0.1L) * max(f, -0.25L) +
           exp(-f);
  };
  expect_right({{{8}, {c2c}, cf64, formula}, gain}, in_place);
  // Here apply() and adjoint() have a kernel each, and share the formula's function.
  expect_right({{{7}, {c2c}, cf32, formula, {8}, edge}, gain}, in_place);
}

const Filtering kLine{{4}, {r2c}, f32, Formula{"a + 10 * b", {{"b", 0}, {"a", 1}}}};

TEST(Filter, AParameterChangesOnlyLaterCalls) {
  Filter filter(test_device(), kLine, {.placement = in_place});
  Array<float> data(test_device(), filter.box());
  data.upload(std::vector<float>{1, 2, 3, 4});
  filter.set("a", 2);
  filter.apply(data);
  filter.set("b", 1);
  expect_error<UsageError>("'c' is not among the filter's parameters (a, b)", [&] { filter.set("c", 1); });
  expect_error<UsageError>("'b' is 1e+39, and must be a finite f32", [&] { filter.set("b", 1e39); });
  expect_error<UsageError>("is a formula", [&] { filter.set_multiplier(data); });
  filter.adjoint(data);
  filter.set("a", 0);
  EXPECT_THAT(data.download(), testing::Pointwise(testing::FloatNear(1e-4), {24, 48, 72, 96}));
}

TEST(Filter, TakesTheMemoryThatItReports) {
  const auto counter = std::make_shared<CountingDriver>(driver_of(test_device()));
  const Device device = with_limits(device_on(counter), tiny_limits());
  Filter filter(device, with_sample(kLongLines, complex_formula).filtering, {.placement = in_place});
  const MemoryUse use = filter.memory();
  EXPECT_EQ(counter->device.now, use.workspace + use.tables);
  Array<float> data(device, filter.box());
  filter.apply(data);
  filter.adjoint(data);
  EXPECT_EQ(counter->device.peak + use.reserve, use.device_total());
}

TEST(Filter, ChecksItsArrays) {
  Filter filter(test_device(), {{4}, {r2c}, f32, MultiplierArray::real});
  EXPECT_EQ(filter.spectrum_box(), (Box{{0}, {3}}));
  EXPECT_EQ(filter.memory().arrays, (4 + 4 + 3) * 4);
  Array<float> array(test_device(), 12);
  const View input = array.view().part(0, 4);
  const View output = array.view().part(4, 4);
  expect_error<UsageError>("set_multiplier() has not", [&] { filter.apply(input, output); });
  expect_error<UsageError>("multiplier array has 2 elements",
                           [&] { filter.set_multiplier(input.part(0, 2)); });
  expect_error<UsageError>("multiplier array holds cf32",
                           [&] { filter.set_multiplier(array.view().as(cf32)); });
  filter.set_multiplier(array.view().part(7, 3));
  expect_error<UsageError>("multiplier overlaps", [&] { filter.apply(input, output); });
  expect_error<UsageError>("output array is read-only", [&] { filter.adjoint(input, output.read_only()); });
  expect_error<UsageError>("no communicator", [] { Filter(test_device(), kLine, {.grid = Grid{}}); });
  expect_error<MemoryError>("4 r2c f32 filter", [] { Filter(test_device(), kLine, {.memory_budget = 40}); });
}

}  // namespace
}  // namespace weft
