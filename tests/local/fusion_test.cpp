#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/local_graph.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

using enum Kind;
using testing::HasSubstr;

constexpr std::string_view kFused = "in the same trip";

Limits fusing(Bytes bytes, Bytes lag_bytes, Limits limits = modest_limits()) {
  limits.fusion_bytes = bytes;
  limits.fusion_lag_bytes = lag_bytes;
  limits.always_fuses = true;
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

// Tiles of the first axis then lie across two planes, of 19 columns each.
TEST(Fusion, JoinsAxesThatAreNoNeighbours) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  for (const Placement placement : {Placement::in_place, Placement::out_of_place}) {
    EXPECT_THAT(expect_right({{40, 50, 36}, {c2c, none, r2c}}, {.placement = placement}, fusing(30_KiB, 0)),
                HasSubstr(kFused));
  }
  EXPECT_THAT(expect_right({{3, 12, 20, 10, 9}, {none, dct2, none, c2c, none}}, {}, fusing(30_KiB, 0)),
              HasSubstr(kFused));
}

TEST(Fusion, WideTilesAndHintsChangeNoValue) {
  if (!can_fuse(test_device())) GTEST_SKIP() << "This device cannot fuse passes.";
  EXPECT_THAT(expect_right({{128, 8200}, {c2c, none}}, {}, cached_limits()), HasSubstr("32 lines"));
  EXPECT_THAT(expect_right({{1200, 40}, {dct2, none}}, {}, cached_limits()), HasSubstr("16 lines"));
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
