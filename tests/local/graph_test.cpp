#include <gtest/gtest.h>

#include <set>

#include "graph/local_graph.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using enum Kind;
constexpr Limits kGpu{.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB};

Graph plan(const Transform& transform, const LocalOptions& options = {}, const Limits& limits = kGpu) {
  return transform_graph(transform, options, limits, 80_GiB);
}

Bytes workspace(const Transform& transform, Placement placement) {
  return plan(transform, {.placement = placement}).memory.workspace;
}

TEST(LocalGraph, EachAxisTakesOneKernel) {
  for (const Kind kind : {c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4}) {
    const Graph graph = plan({{523, 538, 4410}, {kind}}, {.placement = Placement::in_place});
    EXPECT_EQ(graph.resources.passes.size(), 6);
    for (const PassStep& step : graph.resources.passes)
      EXPECT_EQ(step.plan.kernels.size(), 1) << describe(step.plan);
    EXPECT_EQ(graph.memory.workspace, 0);
  }
}

TEST(LocalGraph, OnlyKeepingASpectrumIntactNeedsWorkspace) {
  EXPECT_EQ(workspace({{64, 64}}, Placement::out_of_place), 0);
  EXPECT_EQ(workspace({{64, 64}, {r2c}}, Placement::out_of_place), 64 * 33 * 8);
  EXPECT_EQ(workspace({{64, 64}, {r2c}}, Placement::overwrite_input), 0);
  EXPECT_EQ(workspace({{64, 64}, {dct2, r2c}}, Placement::out_of_place), 0);
}

PassPlan plan_of_rows(Index length) {
  return plan({{1000, length}, {none, c2c}}).resources.passes.front().plan;
}

TEST(LocalGraph, RadicesGrowOnlyToSaveAStage) {
  EXPECT_EQ(describe(plan_of_rows(5670).method), "radices 21*18*15");
  EXPECT_EQ(describe(plan_of_rows(4096).method), "radices 16*16*16");
}

TEST(LocalGraph, TheSecondStageOfARowMeetsEveryBank) {
  constexpr Index kBanks = 16;
  const PassPlan rows = plan_of_rows(11 * 9 * 7);
  std::set<Index> banks;
  for (Index j = 0; j < kBanks; ++j)
    banks.insert((j % 11 * rows.kernels[0].tile.top_pitch + j / 11) % kBanks);
  EXPECT_EQ(banks.size(), kBanks);
}

TEST(LocalGraph, ALongColumnThatFitsABlockTakesOneKernel) {
  for (const Kind kind : {c2c, dct2})
    EXPECT_EQ(plan({{16384, 4096}, {kind, none}}).resources.passes.front().plan.kernels.size(), 1);
}

TEST(LocalGraph, ColumnsAreSplitWhereThatMovesFewerSectors) {
  Limits limits = kGpu;
  limits.sector_bytes = 32;
  const auto kernels = [&](const Shape& shape, Kind kind, const LocalOptions& options = {}) {
    return plan({shape, {kind, none}}, options, limits).resources.passes.front().plan.kernels.size();
  };
  // A block holds four of these columns, two, and one.
  EXPECT_EQ(kernels({4096, 4096}, c2c), 1);
  EXPECT_EQ(kernels({8192, 4096}, c2c), 2);
  EXPECT_EQ(kernels({16384, 4096}, c2c), 2);
  // A paired line would take three trips.
  EXPECT_EQ(kernels({8192, 4096}, dct2), 1);
  EXPECT_EQ(kernels({16384, 4096}, dct2), 3);

  // The split takes an eighth of the array at most, and gives way to a budget.
  EXPECT_EQ(plan({{16384, 1024}, {c2c, none}}, {}, limits).memory.workspace, 16_MiB);
  EXPECT_EQ(kernels({16384, 100}, c2c), 1);
  EXPECT_EQ(kernels({16384, 1024}, c2c, {.memory_budget = 290_MiB}), 1);
}

TEST(LocalGraph, StridedAxesTakeWholeCacheLines) {
  const Graph graph = plan({{512, 512, 512}});
  const Tile& tile = graph.resources.passes[1].plan.kernels[0].tile;
  EXPECT_EQ(tile.load_lanes * 8, 128);
  EXPECT_EQ(tile.store_lanes * 8, 128);
}

TEST(LocalGraph, LongLinesTakeLessScratchUnderATightBudget) {
  const Transform transform{{64, 1 << 20}, {none, c2c}};
  EXPECT_EQ(plan(transform).memory.workspace, kGpu.preferred_scratch);
  EXPECT_EQ(plan(transform, {.memory_budget = 1_GiB + 64_MiB}).memory.workspace, 16_MiB);
  EXPECT_EQ(plan(transform, {.memory_budget = 1_GiB + 44_MiB}).memory.workspace, 8_MiB);
}

TEST(LocalGraph, RefusesWhatCannotBeDone) {
  expect_error<UsageError>("extent below 1", [] { plan({{4, 0}}); });
  expect_error<UsageError>("extent below 1", [] { plan({{-4}}); });
  expect_error<UsageError>("overflows", [] { plan({{Index{1} << 32, Index{1} << 32}}); });
  expect_error<UsageError>("2 r2c axes", [] { plan({{4, 4}, {r2c, r2c}}); });
  expect_error<UsageError>("dct1 needs at least 2", [] { plan({{1}, {dct1}}); });
  expect_error<UsageError>("no f64", [] { plan({{4}, {c2c}, f64}, {}, {.has_f64 = false}); });
  expect_error<UsageError>("must be positive", [] { plan({{4}}, {.memory_budget = 0}); });
}

TEST(LocalGraph, RefusesWhatDoesNotFit) {
  expect_error<MemoryError>("largest allocation is 1 MiB",
                            [] { plan({{512, 512}}, {}, {.largest_allocation = 1_MiB}); });
  expect_error<MemoryError>("the budget is 2 GiB", [] { plan({{512, 512, 512}}, {.memory_budget = 2_GiB}); });
  expect_error<MemoryError>("only 80 GiB is free", [] { plan({{2048, 2048, 2048}}); });
  expect_error<MemoryError>("only 80 GiB is free", [] { plan({{(Index{1} << 52) - 47}}); });
  EXPECT_NO_THROW(plan({{2048, 2048, 2048}}, {.arrays_allocated = true}));
}

TEST(LocalGraph, RefusesBadLayouts) {
  const auto with = [](const Layout& layout) { return [=] { plan({{4, 8}}, {.input_layout = layout}); }; };
  expect_error<UsageError>("1 strides for 2 axes", with({{1}}));
  expect_error<UsageError>("overlap", with({{7, 1}}));
  expect_error<UsageError>("overlap", with({{0, 1}}));
  expect_error<UsageError>("before the start", with({{-8, 1}, 23}));
  expect_error<UsageError>("past 2^52", with({{std::numeric_limits<Index>::min(), 1}}));
  EXPECT_NO_THROW(with({{-8, 1}, 24})());
}

}  // namespace
}  // namespace weft
