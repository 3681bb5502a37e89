// How much of a call's passes its exchanges hide, and how few bytes they send, by the graphs alone.
#include <gtest/gtest.h>

#include <fmt/format.h>
#include "dist/chunk_pairs.hpp"
#include "dist/cost.hpp"
#include "dist/wire_bits.hpp"
#include "tests/dist/paper_job.hpp"

namespace weft {
namespace {

using enum Kind;

Graph roomy_graph(const Problem& problem, const Topology& topology, Grid grid,
                  bool spends_on_overlap = false) {
  return graph_of(problem, topology, grid, 0,
                  {.keeps_overflow = true, .spends_on_overlap = spends_on_overlap}, kLargeGpu);
}

// The passes that run while no chunk is on a link, counted in whole passes.
double exposed_passes(const Graph& graph, Direction direction) {
  double exposed = 0;
  int under_way = 0;
  const auto crosses_link = [&](const auto* action) {
    return action != nullptr && !graph.exchanges[action->exchange].stores;
  };
  for (const Task& task : graph.call(direction).tasks) {
    under_way += crosses_link(std::get_if<Send>(&task.action)) ? 1 : 0;
    under_way -= crosses_link(std::get_if<Receive>(&task.action)) ? 1 : 0;
    const auto* launch = std::get_if<Launch>(&task.action);
    if (launch == nullptr || under_way > 0) continue;
    const Index lines = graph.resources.passes[launch->pass].plan.lines.count();
    exposed += static_cast<double>(launch->lines ? launch->lines->count : lines) / static_cast<double>(lines);
  }
  return exposed;
}

Topology alone(int ranks, Transport transport) { return uniform_topology(ranks, 1, false, transport); }

// Two passes have chunks of a sixteenth, and the third of a sixth. An uneven split may add a chunk of rows.
constexpr double kFirstAndLastChunks = 0.45;

// For even and uneven splits, with real data too, in every placement, on the first rank and the last.
void expect_full_overlap(const Topology& topology, Grid grid, Index most_shares, bool copies = false) {
  for (const Transform& transform : {Transform{{2048, 1024, 4096}},
                                     {{4096, 4096, 4096}},
                                     {{2047, 1023, 4093}},
                                     {{2048, 1024, 8192}, {r2c}},
                                     {{2001, 3999, 4003}, {r2c}},
                                     {{2001, 999, 4001}, {dst1}, f64}}) {
    for (const Placement placement :
         {Placement::out_of_place, Placement::overwrite_input, Placement::in_place}) {
      const Problem problem{checked(transform), placement};
      const Bytes share = largest_share(problem, rank_decompositions(problem, topology, grid).front());
      for (const int rank : {0, topology.ranks() - 1}) {
        const Graph graph =
            graph_of(problem, topology, grid, rank, {.keeps_overflow = true}, kLargeGpu, copies);
        SCOPED_TRACE(fmt::format("rank {} over {}: {}", rank, describe(topology), describe(graph)));
        for (const Direction direction : kDirections)
          EXPECT_LT(exposed_passes(graph, direction), kFirstAndLastChunks) << name_of(direction);
        // What the target array cannot hold comes on top.
        EXPECT_LE(graph.memory.workspace - graph.resources.scratch, most_shares * share * 101 / 100);
      }
    }
  }
}

TEST(Overlap, LeavesOnlyTheFirstAndTheLastChunkOfSlabsInOneShare) {
  for (const Topology& topology :
       {alone(4, Transport::mpi), alone(4, Transport::nccl), alone(4, Transport::mpi_device),
        uniform_topology(4, 2, true, Transport::nccl)})
    expect_full_overlap(topology, {4, 1}, 1);
}

TEST(Overlap, CopiesWithinANodeOverlapThePassesOnBothSides) {
  expect_full_overlap(uniform_topology(4, 4, true, Transport::mpi), {4, 1}, 1, true);
}

TEST(Overlap, PeersCopyOnlyWhereTheirLinkWouldHoldUpThePasses) {
  const auto copies = [](const Shape& shape, const Machine& machine) {
    return rank_decompositions({checked({shape})}, uniform_topology(8, 8, true, Transport::mpi), {}, machine)
        .front()
        .copies_between_peers;
  };
  EXPECT_TRUE(copies({2048, 2048, 2048}, {}));
  EXPECT_FALSE(copies({128, 128, 128}, {}));
  EXPECT_FALSE(copies({2048, 2048, 2048}, {.rates = {.within_node = 2000e9}}));
  EXPECT_FALSE(copies({2048, 2048, 2048}, {.ranks_on_device = 8}));
}

TEST(Overlap, PackedValuesTakeLittleMoreThanAShare) {
  for (const Topology& topology : {alone(4, Transport::mpi), uniform_topology(4, 2, true, Transport::nccl)}) {
    const Graph graph =
        roomy_graph({.transform = checked({{1024, 1024, 1024}}), .tolerance = 1e-3}, topology, {4, 1}, true);
    for (const Direction direction : kDirections)
      EXPECT_LT(exposed_passes(graph, direction), 0.4) << describe(graph);
    EXPECT_LT(graph.memory.workspace, 2_GiB * 11 / 10);
  }
}

TEST(Overlap, TheExchangeWithinNodesRunsDuringTheOneBetweenThem) {
  expect_full_overlap(uniform_topology(16, 4, true, Transport::nccl), {4, 4}, 2);
}

TEST(Overlap, PencilsKeepTheLinkBusyThroughTwoExchangesOfMessages) {
  for (const Transport transport : {Transport::mpi, Transport::nccl})
    expect_full_overlap(uniform_topology(8, 2, false, transport), {4, 2}, 1);
}

TEST(Overlap, MessagesWithinNodesGoOnBesideThoseBetweenThem) {
  for (const Transport transport : {Transport::mpi, Transport::mpi_device, Transport::nccl}) {
    const Graph graph =
        roomy_graph({checked({{2048, 2048, 2048}})}, uniform_topology(8, 2, false, transport), {4, 2});
    for (const CallGraph& call : graph.calls) {
      // Of the first exchange, when the second starts.
      int arrived = 0;
      for (const Task& task : call.tasks) {
        const auto* send = std::get_if<Send>(&task.action);
        if (send != nullptr && graph.exchanges[send->exchange].number == 2) break;
        arrived += std::holds_alternative<Receive>(task.action) ? 1 : 0;
      }
      // On the way back, no line is whole before the six chunks of columns.
      EXPECT_EQ(arrived, call.name == "forward" ? 1 : 6) << describe(graph);
    }
  }
}

TEST(Overlap, NcclPairsEachChunkWithOneThatNoRankHasAwaited) {
  const auto pairs_if_a_rank_awaits = [](Index chunks) {
    Graph graph =
        roomy_graph({checked({{2048, 2048, 2048}})}, uniform_topology(8, 2, false, Transport::nccl), {4, 2});
    pair_chunks(graph, [&](std::span<Index> values) {
      for (Index& value : values) value = std::max(value, chunks);
    });
    std::vector<std::string> pairs;
    for (const Exchange& exchange : graph.exchanges) {
      if (exchange.paired_chunks.any()) pairs.push_back(exchange.paired_chunks.to_string());
    }
    return pairs;
  };
  // The first chunk is on the right. Chunks of columns need all rows, so they have no partner.
  EXPECT_EQ(pairs_if_a_rank_awaits(0), (std::vector<std::string>{"0000111111111100", "1111111110000000"}));
  EXPECT_EQ(pairs_if_a_rank_awaits(12), std::vector<std::string>(2, "1110000000000000"));
  EXPECT_TRUE(pairs_if_a_rank_awaits(15).empty());
}

TEST(Overlap, TheItemsOfABatchFollowEachOtherEvenInPlace) {
  for (const Placement placement : {Placement::out_of_place, Placement::in_place}) {
    const Problem problem{.transform = checked({{16, 256, 256, 256}, {none, c2c, c2c, c2c}}),
                          .placement = placement,
                          .whole_axes = {0}};
    const Graph graph = roomy_graph(problem, alone(4, Transport::nccl), {4, 1});
    for (const Direction direction : kDirections)
      EXPECT_EQ(exposed_passes(graph, direction), 3.0 / 16) << describe(graph);
    EXPECT_EQ(graph.memory.workspace, 512_MiB);
  }
}

TEST(Overlap, ALeanRoundIsPackedWhileTheOneBeforeIsUnderWay) {
  const Problem problem{checked({{512, 512, 512}}), Placement::in_place};
  const Graph graph = graph_of(problem, alone(4, Transport::nccl), Grid{4, 1}, 0,
                               {.mode = Mode::lean, .divisor = 4, .spends_on_overlap = true});
  int under_way = 0;
  int exposed_copies = 0;
  for (const Task& task : graph.call(Direction::forward).tasks) {
    under_way += std::holds_alternative<Send>(task.action) ? 1 : 0;
    under_way -= std::holds_alternative<Receive>(task.action) ? 1 : 0;
    exposed_copies += std::holds_alternative<Copy>(task.action) && under_way == 0 ? 1 : 0;
  }
  EXPECT_EQ(graph.copies.size(), 2 * 2 * 8);
  EXPECT_EQ(exposed_copies, 2);
  EXPECT_LE(graph.memory.workspace, 128_MiB);
}

double part_sent(const Problem& problem) {
  const auto sent = [](const Problem& each) {
    return static_cast<double>(
        roomy_graph(each, alone(2, Transport::mpi), {2, 1}).exchanges.front().send_bytes);
  };
  return sent(problem) / sent({with_all_modes(problem.transform)});
}

TEST(SendingLess, ByToleranceAndByModes) {
  EXPECT_EQ(part_sent({.transform = checked({{1024, 512, 512}}), .tolerance = 1e-3}), 17.0 / 32);
  EXPECT_EQ(part_sent({.transform = checked({{512, 512, 512}, {dct2}, f64}), .tolerance = 1e-7}), 17.0 / 32);
  const Transform dealiased = checked({{768, 768, 768}, {r2c}, f32, Norm::backward, {512, 512, 512}});
  EXPECT_DOUBLE_EQ(part_sent({dealiased}), 512.0 * 257 / (768 * 385));
  // One index for each rank would take two slots.
  EXPECT_EQ(part_sent({.transform = checked({{2, 2}}), .tolerance = 1e-3}), 1);
}

TEST(SendingLess, TakesTheNarrowestMantissasThatKeepToTheTolerance) {
  const auto bits = [](const Transform& transform, Grid grid, std::optional<double> tolerance) {
    const Problem problem{.transform = checked(transform), .tolerance = tolerance};
    return wire_bits(problem, decompositions(problem, grid.p * grid.q, grid).front());
  };
  const Shape cube{64, 64, 64};
  EXPECT_EQ(bits({cube}, {4, 1}, {}), 0);
  EXPECT_EQ(bits({cube}, {1, 1}, 0.1), 0);
  EXPECT_EQ(bits({cube}, {4, 1}, 1.3e-4), 16);
  EXPECT_EQ(bits({cube}, {4, 1}, 1.2e-4), 24);
  EXPECT_EQ(bits({cube}, {2, 2}, 2.4e-4), 24);
  EXPECT_EQ(bits({cube, {dct1}}, {4, 1}, 9e-4), 24);
  EXPECT_EQ(bits({cube, {dct1}, f32, Norm::ortho}, {4, 1}, 9e-4), 16);
  EXPECT_EQ(bits({cube}, {4, 1}, 1.4e-6), 0);
  EXPECT_EQ(bits({cube, {c2c}, f64}, {4, 1}, 1e-7), 32);
  EXPECT_EQ(bits({cube, {c2c}, f64}, {4, 1}, 1e-13), 48);
  EXPECT_EQ(bits({cube, {c2c}, f64}, {4, 1}, 1e-14), 0);
}

}  // namespace
}  // namespace weft
