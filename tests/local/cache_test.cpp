#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "device/nvidia.hpp"
#include "graph/local_graph.hpp"
#include "tests/support/dice.hpp"

namespace weft {
namespace {

using enum Kind;

Limits h100() {
  return with_nvidia_rules({.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB}, Backend::cuda, 90,
                           50_MiB);
}

Graph graph_of(const Transform& transform, const Limits& limits = h100()) {
  return transform_graph(transform, {.placement = Placement::in_place}, limits, 100000_GiB);
}

std::size_t trips(const Transform& transform) { return graph_of(transform).calls[0].tasks.size(); }

PassPlan column_plan(const Shape& shape, Kind kind = c2c) {
  return graph_of({shape, {kind, none}}).resources.passes.front().plan;
}

TEST(Cache, OnlyALargeOneIsPlannedFor) {
  const Limits small = with_nvidia_rules({}, Backend::cuda, 86, 6_MiB);
  EXPECT_EQ(small.fusion_bytes, 0);
  EXPECT_EQ(small.prefetch_bytes, 0);
  EXPECT_GT(with_nvidia_rules({}, Backend::cuda, 80, 40_MiB).fusion_bytes, 8_MiB);
}

TEST(Cache, LightPassesShareATripAndHeavyOnesDoNot) {
  for (const Kind kind : {c2c, r2c, dct2, dct3, dst4}) EXPECT_EQ(trips({{512, 512, 512}, {kind}}), 2);
  EXPECT_EQ(trips({{1024, 1024, 1024}}), 2);
  EXPECT_EQ(trips({{523, 523, 523}}), 3);
  EXPECT_EQ(trips({{511, 511, 511}, {dst1}}), 3);
}

TEST(Cache, TheSmallestPlaneIsFused) {
  const auto last_axis = [](const Transform& transform) {
    const Graph graph = graph_of(transform);
    EXPECT_EQ(graph.calls[0].tasks.size(), 2);
    EXPECT_EQ(graph.calls[1].tasks.size(), 2);
    return graph.resources.passes.at(2).placed.pass.axis;
  };
  EXPECT_EQ(last_axis({{256, 2048, 2048}}), 1);
  EXPECT_EQ(last_axis({{2048, 256, 2048}}), 0);
  // The rows of half a spectrum leave only the first axis aligned.
  EXPECT_EQ(last_axis({{1024, 1024, 1024}, {r2c}}), 1);
}

TEST(Cache, LongColumnsTakeOneTrip) {
  for (const Index length : {4096, 8192}) {
    const Tile tile = column_plan({length, 4096}).kernels.front().tile;
    EXPECT_EQ(tile.cluster, 8);
    EXPECT_EQ(tile.lines, 16);
  }
  const Graph graph = graph_of({{65536, 4096}, {c2c, none}});
  EXPECT_THAT(describe(graph), testing::HasSubstr("four-step in one trip"));
}

TEST(Cache, WideTilesAreFetchedAheadAndNarrowOnesLoadTheirNeighbours) {
  const KernelPlan wide = column_plan({512, 262144}).kernels.front();
  EXPECT_EQ(wide.tile.lines, 32);
  EXPECT_EQ(wide.hints.lines_ahead * 512 * 8, 5_MiB);
  const CacheHints narrow = column_plan({3718, 4096}, dct2).kernels.front().hints;
  EXPECT_EQ(narrow.lines_ahead, 0);
  EXPECT_TRUE(narrow.loads_widely);
  EXPECT_FALSE(column_plan({2186, 8192}, dst1).kernels.front().hints.loads_widely);
  EXPECT_EQ(column_plan({512, 512}).kernels.front().hints.lines_ahead, 0);
}

// With smaller radices these lines would take a longer convolution, which does not fit.
TEST(Cache, LookingForASharedBlockRefusesNoFilter) {
  const Limits limits = with_nvidia_rules({.shared_bytes = 99_KiB, .shared_bytes_per_unit = 100_KiB},
                                          Backend::cuda, 89, 96_MiB);
  for (Index length = 4901; length < 5003; length += 2) {
    const FilterDesign design = design_of({{64, 64, 4096}, {r2c}, f32, {}, {64, 64, length}, Padding::edge});
    EXPECT_NO_THROW(
        filter_graph(design, Placement::out_of_place, budget_of({}, 80_GiB, {80_GiB}, limits), limits))
        << length;
  }
}

// Deals out the tickets as a kernel does. Otherwise a block could wait for one that has not started, and the
// device would hang.
void expect_earlier_tickets(const Fusion& fusion) {
  const auto& [first, second] = fusion.halves;
  const auto last_group = [&](const Fusion::Half& half, Index task) {
    return std::min(((task + 1) * half.task_lines - 1) / half.group_lines, fusion.groups - 1);
  };
  const auto tasks_up_to = [](const Fusion::Half& half, Index group) {
    return std::min(ceil_div((group + 1) * half.group_lines, half.task_lines), half.tasks);
  };
  ASSERT_LE(first.task_lines, first.group_lines);
  ASSERT_LE(second.task_lines, second.group_lines);
  const Index tickets = fusion.blocks() / fusion.cluster;
  const auto first_before = [&](Index ticket) { return ticket * first.turns / fusion.turns(); };
  const auto second_before = [&](Index ticket) { return ticket - first_before(ticket) - fusion.lag; };
  // The pattern repeats, so the middle of a long kernel is left out.
  constexpr Index kAtEachEnd = 10000;
  for (Index ticket = 0; ticket < tickets;
       ticket = ticket == kAtEachEnd ? std::max(ticket + 1, tickets - kAtEachEnd) : ticket + 1) {
    const Index a = first_before(ticket);
    const Index b = second_before(ticket);
    if (first_before(ticket + 1) > a) {
      const Index reused = last_group(first, a) - fusion.slots;
      ASSERT_TRUE(a >= first.tasks || reused < 0 || b >= tasks_up_to(second, reused));
    } else {
      ASSERT_TRUE(b < 0 || a >= tasks_up_to(first, last_group(second, b)));
    }
  }
  EXPECT_GE(first_before(tickets), first.tasks);
  EXPECT_GE(second_before(tickets), second.tasks);
}

TEST(Cache, AFusedBlockWaitsOnlyForEarlierTickets) {
  int planes = 0;
  int rings = 0;
  for (int seed = 0; seed < 600; ++seed) {
    Dice dice(seed);
    const auto length = [&] { return dice.between(4, 31) * dice.between(4, 31) * (dice.one_in(4) ? 64 : 1); };
    const Kind kind = std::array{c2c, r2c, dct2, dst4}.at(seed % 4);
    Limits limits = h100();
    limits.always_fuses = true;
    if (dice.one_in(3)) limits.fusion_lag_bytes = 0;
    const Graph graph = graph_of({{dice.between(1, 300), length(), length()},
                                  {none, kind == r2c ? c2c : kind, kind},
                                  dice.one_in(2) ? f32 : f64},
                                 limits);
    SCOPED_TRACE(describe(graph));
    for (const PassStep& step : graph.resources.passes) {
      EXPECT_LE(step.plan.kernels.front().tile.threads, h100().threads_per_block);
      if (!step.fusion) continue;
      const Fusion& fusion = *step.fusion;
      expect_earlier_tickets(fusion);
      const bool has_ring = fusion.slots < fusion.groups;
      ++(has_ring ? rings : planes);
    }
  }
  EXPECT_GT(planes, 100);
  EXPECT_GT(rings, 100);
}

}  // namespace
}  // namespace weft
