#include <gtest/gtest.h>

#include "core/element.hpp"
#include "device/nvidia.hpp"
#include "graph/local_graph.hpp"
#include "local/codegen/kernel.hpp"
#include "tests/support/dice.hpp"

#if WEFTFFT_WITH_CUDA
#include "device/cuda/compiler.hpp"
#endif

namespace weft {
namespace {

using enum Kind;

Limits h100() {
  return with_nvidia_cache({.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB}, 90, 50_MiB);
}

Graph plan(const Transform& transform) {
  return transform_graph(transform, {.placement = Placement::in_place}, h100(), 100000_GiB);
}

std::size_t trips(const Transform& transform) { return plan(transform).calls[0].tasks.size(); }

PassPlan column_plan(const Shape& shape, Kind kind = c2c) {
  return plan({shape, {kind, none}}).resources.passes.front().plan;
}

TEST(Cache, OnlyALargeOneIsPlannedFor) {
  const Limits small = with_nvidia_cache({}, 86, 6_MiB);
  EXPECT_EQ(small.fusion_bytes, 0);
  EXPECT_EQ(small.prefetch_bytes, 0);
  EXPECT_GT(with_nvidia_cache({}, 80, 40_MiB).fusion_bytes, 8_MiB);
}

TEST(Cache, LightPassesShareATripAndHeavyOnesDoNot) {
  for (const Kind kind : {c2c, r2c, dct2, dct3, dst4}) EXPECT_EQ(trips({{512, 512, 512}, {kind}}), 2);
  EXPECT_EQ(trips({{1024, 1024, 1024}}), 2);
  EXPECT_EQ(trips({{523, 523, 523}}), 3);
  EXPECT_EQ(trips({{511, 511, 511}, {dst1}}), 3);
}

TEST(Cache, AColumnTooLongForWideTilesStillTakesOneTrip) {
  for (const Index length : {4096, 8192, 16384}) {
    const Graph graph = plan({{length, 4096}, {c2c, none}});
    const std::span both = graph.resources.run_with(std::get<Launch>(graph.calls[0].tasks.at(0).action).pass);
    EXPECT_EQ(both.size(), length > 4096 ? 2 : 1);
    for (const PassStep& step : both) EXPECT_EQ(step.plan.kernels.size(), 1);
  }
}

TEST(Cache, WideTilesAreFetchedAheadAndNarrowOnesLoadTheirNeighbours) {
  const KernelPlan wide = column_plan({512, 262144}).kernels.front();
  EXPECT_EQ(wide.tile.lines, 32);
  EXPECT_EQ(wide.hints.lines_ahead * 512 * 8, 5_MiB);
  const CacheHints narrow = column_plan({4096, 4096}).kernels.front().hints;
  EXPECT_EQ(narrow.lines_ahead, 0);
  EXPECT_TRUE(narrow.loads_widely);
  EXPECT_FALSE(column_plan({2047, 8192}, dst1).kernels.front().hints.loads_widely);
  EXPECT_EQ(column_plan({512, 512}).kernels.front().hints.lines_ahead, 0);
}

// With smaller radices these lines would take a longer convolution, which does not fit.
TEST(Cache, LookingForASharedBlockRefusesNoFilter) {
  const Limits limits =
      with_nvidia_cache({.shared_bytes = 99_KiB, .shared_bytes_per_unit = 100_KiB}, 89, 96_MiB);
  for (Index length = 4901; length < 5003; length += 2) {
    const FilterDesign design = design_of({{64, 64, 4096}, {r2c}, f32, {}, {64, 64, length}, Padding::edge});
    EXPECT_NO_THROW(
        filter_graph(design, Placement::out_of_place, budget_of({}, 80_GiB, {80_GiB}, limits), limits))
        << length;
  }
}

// Otherwise a block could wait for one that has not started, and the device would hang.
TEST(Cache, AFusedBlockWaitsOnlyForEarlierTickets) {
  int planes = 0;
  int rings = 0;
  for (int seed = 0; seed < 600; ++seed) {
    Dice dice(seed);
    const auto length = [&] { return dice.between(4, 31) * dice.between(4, 31) * (dice.one_in(4) ? 64 : 1); };
    const Kind kind = std::array{c2c, r2c, dct2, dst4}.at(seed % 4);
    const Graph graph = plan({{dice.between(1, 300), length(), length()},
                              {none, kind == r2c ? c2c : kind, kind},
                              dice.one_in(2) ? f32 : f64});
    SCOPED_TRACE(describe(graph));
    for (const PassStep& step : graph.resources.passes) {
      EXPECT_LE(step.plan.kernels.front().tile.threads, h100().threads_per_block);
      if (!step.fusion) continue;
      const Fusion& fusion = *step.fusion;
      const Index tiles = fusion.halves[1].tiles;
      EXPECT_GE(fusion.lag, tiles);
      EXPECT_GE(fusion.blocks() / fusion.blocks_in_step() * tiles, fusion.groups * tiles + fusion.lag);
      EXPECT_LE(fusion.shared_bytes, h100().shared_bytes);
      const bool has_ring = fusion.slots < fusion.groups;
      EXPECT_TRUE(!has_ring || (fusion.slots - 1) * tiles >= fusion.lag);
      ++(has_ring ? rings : planes);
    }
  }
  EXPECT_GT(planes, 100);
  EXPECT_GT(rings, 100);
}

#if WEFTFFT_WITH_CUDA
TEST(Cache, HintsCompileForCuda) {
  constexpr cuda::Target kA100{.sm = 80};
  try {
    cuda::compiler_name(kA100);
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
  std::vector<KernelSource> kernels;
  for (const Element element : {f32, f64, cf32, cf64}) {
    PassPlan pass =
        plan({{8, 64}, {is_complex(element) ? c2c : dct4, none}, element}).resources.passes.front().plan;
    pass.kernels.front().hints = {.lines_ahead = 16, .loads_widely = true, .stores_past = true};
    kernels.push_back(codegen::generate(pass, pass.kernels.front()));
    for (const char* hint : {"PREFETCH", "LOAD_WIDELY", "STORE_PAST"})
      EXPECT_NE(kernels.back().text.find(hint), std::string::npos) << hint;
  }
  EXPECT_FALSE(cuda::compile(kernels, kA100).empty());
}
#endif

}  // namespace
}  // namespace weft
