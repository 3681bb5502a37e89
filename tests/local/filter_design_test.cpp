#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "graph/local_graph.hpp"
#include "local/codegen/kernel.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/expect_error.hpp"

// What needs no device: formulas, checks and graphs.
namespace weft {
namespace {

using enum Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Limits kFilterGpu{.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB};

Graph plan_filter(const Filtering& filtering, const Limits& limits = kFilterGpu) {
  return filter_graph(design_of(filtering), Placement::in_place,
                      budget_of({.mode = Mode::fast}, kMaxElements, {kMaxElements}, limits), limits);
}

void expect_refusal(const std::string& words, const Filtering& filtering) {
  expect_error<UsageError>(words, [&] { design_of(filtering); });
}

Filtering times(const Formula& formula) { return {{4, 4}, {none, c2c}, f32, formula}; }

TEST(Formula, AnErrorPointsAtItsPlace) {
  expect_refusal("at character 8: 'alpah' is not among the parameters (alpha).\n  1 / (1+alpah)\n         ^",
                 times({"1\t/\n(1+alpah)", {{"alpha", 1}}}));
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "1: expected a number"},
      {"2 f", "3: expected one of + - * / ^"},
      {"f ** 2", "4: expected a number"},
      {"1,5", "2: expected one of +"},
      {"(1 + f", "7: expected ')'"},
      {"1; }", "2: expected one of +"},
      {std::string("1\0", 2), "2: expected one of +"},
      {"2*π", "3: expected a number, a name or '('.\n  2*??\n"},
      {"f0", "1: axis 0 has the kind none"},
      {"f2", "1: there is no axis 2"},
      {"erf(f)", "1: there is no function 'erf'. The functions are if, abs,"},
      {"sin f", "5: expected '('"},
      {"min(f)", "6: expected ','"},
      {"sqrt(1 + i)", "6: sqrt takes real values"},
      {"if(f, 1, 0)", "5: expected one of < <="},
      {"if(0 < i, 1, 0)", "8: a comparison takes real values"},
      {"2^i", "2: a power with a complex value"},
      {"1e39", "1: this number is beyond the range of f32"},
      {"1e999", "1: this number is beyond the range of f64"},
      {std::string(32, '(') + "1", "33: this is nested more than 32 deep"},
      {std::string(900, '-'), "33: this is nested"}};
  for (const auto& [text, fault] : faults) expect_refusal("at character " + fault, times({text}));
}

TEST(Formula, HasLimits) {
  Formula formula{std::string(31, '(') + "1" + std::string(31, ')')};
  formula.text.resize(1000, ' ');
  for (int i = 0; i < 32; ++i) formula.parameters["p" + std::to_string(i)] = i;
  EXPECT_NO_THROW(design_of(times(formula)));
  expect_refusal("1001 characters", times({formula.text + ' '}));
  formula.parameters["one_more"] = 0;
  expect_refusal("33 parameters", times(formula));
  expect_refusal("'a b' needs a name", times({"1", {{"a b", 0}}}));
  expect_refusal("'f1' has a name that formulas use", times({"1", {{"f1", 0}}}));
  expect_refusal("must be a finite f32", times({"a", {{"a", NAN}}}));
}

TEST(Formula, NeitherItsNamesNorItsValuesReachTheKernel) {
  const auto kernel = [](const Formula& formula) {
    const PassPlan pass = plan_filter(times(formula)).resources.passes.front().plan;
    return codegen::generate(pass, pass.kernels.front()).text;
  };
  EXPECT_EQ(kernel({"return*f^2", {{"return", 1}}}), kernel({" (width) * f^2.0", {{"width", 2}}}));
  EXPECT_THAT(kernel({"f^2"}), Not(HasSubstr("sqrt")));
}

TEST(Formula, ALargeOneStandsInItsKernelOnce) {
  const auto powers = [](const std::string& formula) {
    const PassPlan pass = plan_filter({{1024}, {c2c}, f64, Formula{formula}}).resources.passes.front().plan;
    const std::string text = codegen::generate(pass, pass.kernels.front()).text;
    int count = 0;
    for (auto at = text.find("pow("); at != std::string::npos; at = text.find("pow(", at + 1)) ++count;
    return count;
  };
  std::string formula = "2^f0";
  EXPECT_EQ(powers(formula), 32);
  for (int base = 3; base <= 101; ++base) formula += " + " + std::to_string(base) + "^f0";
  EXPECT_EQ(powers(formula), 100);
}

TEST(FilterDesign, RefusesWhatCannotBeDone) {
  expect_refusal("extent below 1", {.shape = {0}, .padded_shape = {4}});
  expect_refusal("padded shape 4x3 does not hold the shape 4x4", {.shape = {4, 4}, .padded_shape = {4, 3}});
  expect_refusal("padded shape 4 does not hold", {.shape = {4, 4}, .padded_shape = {4}});
  expect_refusal("overflows", {.shape = {1, 1}, .padded_shape = {Index{1} << 40, Index{1} << 40}});
  expect_refusal("Axis 0 has the kind none", {.shape = {4, 4}, .kinds = {none, c2c}, .padded_shape = {5, 5}});
  expect_refusal("Every axis has the kind none", {{4}, {none}});
  expect_refusal("starts at 3, and the padding allows 0 to 2",
                 {.shape = {4}, .padded_shape = {6}, .data_start = {3}});
  expect_refusal("starts at -1", {.shape = {4}, .data_start = {-1}});
  expect_refusal("2 numbers for 1 axes", {.shape = {4}, .data_start = {0, 0}});
  expect_refusal("multiplier is complex", {{4}, {dct2}, f32, Formula{"i * f"}});
}

TEST(FilterDesign, TheDataIsCentredByDefault) {
  EXPECT_THAT(design_of({.shape = {4, 4}, .padded_shape = {9, 10}}).filtering.data_start, ElementsAre(2, 3));
}

TEST(FilterGraph, ThreeAxesTakeFiveKernelsAndNoLineIsAllPadding) {
  for (const Kind kind : {c2c, r2c, dct2}) {
    const Graph graph = plan_filter({{256, 256, 256}, {kind}, f32, {}, {512, 512, 512}, Padding::edge});
    const Index width = kind == r2c ? 257 : 512;
    for (const CallGraph& call : graph.calls) {
      Shape lines;
      for (const Task& task : call.tasks) {
        const PassPlan& pass = graph.resources.passes[std::get<Launch>(task.action).pass].plan;
        lines.insert(lines.end(), pass.kernels.size(), pass.lines.count());
      }
      EXPECT_THAT(lines, ElementsAre(256 * 256, 256 * width, 512 * width, 256 * width, 256 * 256));
    }
  }
}

TEST(FilterGraph, AnySizeStaysWithinTheLimits) {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    Dice dice(seed);
    Transform transform = random_transform(dice, dice.between(1, 3), 1 << 20);
    if (transform.kinds[0] == none) transform.kinds[0] = dst3;
    Filtering filtering{transform.shape,   transform.kinds,
                        transform.element, {},
                        transform.shape,   static_cast<Padding>(dice.between(0, 3))};
    filtering.padded_shape[0] += dice.between(0, Index{1} << dice.between(6, 17));
    if (is_complex(output_element(checked(transform)))) filtering.multiplier = MultiplierArray::complex;
    const Limits limits = dice.one_in(2) ? kFilterGpu : Limits{};
    for (const PassStep& step : plan_filter(filtering, limits).resources.passes) {
      for (const KernelPlan& kernel : step.plan.kernels) {
        EXPECT_LE(kernel.tile.shared_bytes, limits.shared_bytes) << seed;
        EXPECT_LE(kernel.tile.threads, limits.threads_per_block) << seed;
        EXPECT_LE(kernel.tables.size(), kMostTables) << seed;
      }
    }
  }
}

TEST(NextFastLength, IsTheLeastWithASmoothCore) {
  for (const Kind kind : {c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4}) {
    const auto is_fast = [kind](Index n) {
      if (kind == dct1 || kind == dst1)
        return n + (kind == dst1) > 1 && is_smooth(logical_length(kind, n), 7);
      return is_smooth(n, 7) && (kind == c2c || n % 2 == 0);
    };
    for (Index least = 1, fast = 1; least < 1200; ++least) {
      while (fast < least || !is_fast(fast)) ++fast;
      ASSERT_EQ(next_fast_length(least, kind), fast) << least;
    }
  }
  EXPECT_EQ(next_fast_length(kMaxElements - 1), kMaxElements);
  EXPECT_EQ(next_fast_length(11, none), 11);
  expect_error<UsageError>("from 1 to 2^52", [] { next_fast_length(0); });
  expect_error<UsageError>("from 1 to 2^52", [] { next_fast_length(kMaxElements + 1); });
}

}  // namespace
}  // namespace weft
