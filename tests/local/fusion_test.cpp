#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/local_graph.hpp"
#include "local/codegen/kernel.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"

#if WEFTFFT_WITH_CUDA
#include "device/cuda/compiler.hpp"
#endif

namespace weft {
namespace {

using enum Kind;
using testing::HasSubstr;

constexpr std::string_view kFused = "in the same trip";

Limits fusing(Bytes bytes, Bytes lag_bytes, Limits limits = modest_limits()) {
  limits.fusion_bytes = bytes;
  limits.fusion_lag_bytes = lag_bytes;
  return limits;
}

TEST(Fusion, GivesTheSameValues) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  // Planes in threes with a short last group, and single planes with a lag that is no whole number of them.
  EXPECT_THAT(expect_right({{50, 24, 40}}, {.placement = Placement::in_place}, fusing(200_KiB, 140_KiB)),
              HasSubstr(kFused));
  EXPECT_THAT(expect_right({{7, 36, 300}, {none, c2c, r2c}, f64}, {.placement = Placement::in_place},
                           fusing(200_KiB, 50_KiB)),
              HasSubstr(kFused));
  EXPECT_THAT(expect_right({{9, 12, 18}, {r2c}}, {.mode = Mode::lean}, fusing(4_KiB, 1_KiB)),
              HasSubstr(kFused));
  // With a launch for every three blocks, the tickets run on from one to the next.
  Limits few_blocks = fusing(8_KiB, 0);
  few_blocks.blocks_per_launch = 3;
  EXPECT_THAT(expect_right({{9, 12, 18}, {none, dct2, dst4}, cf32}, {}, few_blocks), HasSubstr(kFused));
}

TEST(Fusion, WideTilesAndHintsChangeNoValue) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  EXPECT_THAT(expect_right({{128, 8200}, {c2c, none}}, {}, cached_limits()), HasSubstr("32 lines"));
  EXPECT_THAT(expect_right({{1200, 40}, {dct2, none}}, {}, cached_limits()), HasSubstr("8 lines"));
}

TEST(Fusion, JoinsTheLevelsOfASplit) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  const auto expect_one_trip = [](const Transform& transform, Bytes bytes, Bytes lag_bytes) {
    Limits limits = fusing(bytes, lag_bytes, tiny_limits());
    limits.preferred_scratch = 1_MiB;
    EXPECT_THAT(expect_right(transform, {.placement = Placement::in_place}, limits),
                HasSubstr("four-step in one trip"));
  };
  // Rows in twos with a short last group, single rows with the least lag, and columns.
  expect_one_trip({{23, 120}, {none, c2c}}, 6_KiB, 4_KiB);
  expect_one_trip({{9, 96}, {none, dct4}, f64}, 1_KiB, 0);
  expect_one_trip({{105, 45}, {c2c, none}}, 16_KiB, 4_KiB);
}

#if WEFTFFT_WITH_CUDA
TEST(Fusion, CompilesForCuda) {
  constexpr cuda::Target kH100{.sm = 90};
  try {
    cuda::compiler_name(kH100);
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Transform& transform : {Transform{{64, 8, 6}}, Transform{{64, 120}, {none, c2c}}}) {
    const Graph graph = transform_graph(transform, {}, {.shared_bytes = 1_KiB, .fusion_bytes = 1_KiB}, 1_GiB);
    const std::span<const PassStep> both =
        graph.resources.run_with(std::get<Launch>(graph.calls[0].tasks[0].action).pass);
    const KernelSource kernel =
        codegen::generate(both.front().plan, both.back().plan, both.back().fusion.value_or(Fusion{}));
    EXPECT_EQ(both.size(), 2);
    EXPECT_FALSE(cuda::compile({&kernel, 1}, kH100).empty());
  }
}
#endif

TEST(Fusion, SavesATripWhereAPlaneFitsTheCache) {
  const auto trips = [](const Transform& transform,
                        const LocalOptions& options = {.placement = Placement::in_place}) {
    const Graph graph = transform_graph(
        transform, options,
        {.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB, .fusion_bytes = 8_MiB}, 80_GiB);
    return std::pair<int, int>(graph.calls[0].tasks.size(), graph.calls[1].tasks.size());
  };
  EXPECT_EQ(trips({{512, 512, 512}}), std::pair(2, 2));
  EXPECT_EQ(trips({{512, 512, 512}, {r2c}}), std::pair(2, 2));
  EXPECT_EQ(trips({{128, 1024, 1024}, {none, c2c, c2c}}), std::pair(1, 1));
  EXPECT_EQ(trips({{32, 2048, 2048}, {none, c2c, c2c}}), std::pair(2, 2));
  EXPECT_EQ(trips({{64, 64, 64}}), std::pair(3, 3));
  // Planes that are interleaved in memory have no lines of their own in a row.
  EXPECT_EQ(trips({{512, 512, 512}}, {.placement = Placement::in_place, .input_layout = {{1, 512, 262144}}}),
            std::pair(3, 3));
  const Layout backwards{{-1, -512, -262144}, 512 * 512 * 512 - 1};
  EXPECT_EQ(trips({{512, 512, 512}}, {.placement = Placement::in_place, .input_layout = backwards}),
            std::pair(3, 3));
}

}  // namespace
}  // namespace weft
