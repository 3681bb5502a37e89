#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "device/digest.hpp"
#include "dist/cost.hpp"
#include "dist/workload.hpp"
#include "local/filter/design.hpp"
#include "tests/dist/paper_job.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/dice.hpp"
#include "transpose/tuning_file.hpp"

namespace weft {
namespace {

using enum Kind;

Problem problem_of(const Transform& transform, Placement placement = Placement::out_of_place) {
  return {checked(transform), placement};
}

// Its blocks hold enough columns of 1,024 to store them into peers.

Topology nccl_alone(int ranks) { return uniform_topology(ranks, 1, false, Transport::nccl); }
Topology one_node(int ranks) { return uniform_topology(ranks, ranks, true, Transport::mpi); }

std::size_t exchanges(const Transform& transform, Grid grid) {
  return graph_of(problem_of(transform), one_node(grid.p * grid.q), grid).exchanges.size() / 2;
}

TEST(Graph, StoresIntoPeersAreAWholeCacheLineWide) {
  int stored = 0;
  int copied = 0;
  for (const Index length : {64, 256, 300, 512, 1024, 4096, 1 << 16}) {
    for (const Element element : {cf32, cf64}) {
      const Graph graph = graph_of(problem_of({{64, length, 64}, {c2c}, element}), one_node(4), Grid{4, 1});
      ++(graph.exchanges.front().stores ? stored : copied);
      for (const PassStep& step : graph.resources.passes) {
        const Pass& pass = step.placed.pass;
        if (pass.axis == 2 || !pass.store.segments || !pass.store.segments->scattered) continue;
        EXPECT_GE(step.plan.kernels.back().tile.store_lanes * bytes_of(element), 128) << length;
      }
    }
  }
  EXPECT_GT(stored, 4);
  EXPECT_GT(copied, 0);
}

TEST(Graph, EachRankSendsToAnotherPeerAtEachTurn) {
  for (int rank = 0; rank < 4; ++rank) {
    const Exchange exchange =
        graph_of(problem_of({{8, 8, 8}}), nccl_alone(4), Grid{4, 1}, rank).exchanges.front();
    std::vector<int> peers;
    exchange.for_each_message(exchange.sends, 0, [&](int peer, ByteRange) { peers.push_back(peer); });
    EXPECT_EQ(peers, (std::vector{(rank + 1) % 4, (rank + 2) % 4, (rank + 3) % 4}));
  }
}

TEST(Graph, OnlyCutAxesThatAreTransformedNeedAnExchange) {
  EXPECT_EQ(exchanges({{64, 64, 64}}, {1, 1}), 0);
  EXPECT_EQ(exchanges({{64, 64, 64}}, {4, 1}), 1);
  EXPECT_EQ(exchanges({{64, 64, 64}}, {1, 4}), 1);
  EXPECT_EQ(exchanges({{64, 64, 64}}, {2, 2}), 2);
  EXPECT_EQ(exchanges({{64, 64, 64}, {none, c2c, c2c}}, {4, 1}), 0);
  EXPECT_EQ(exchanges({{64, 64, 64}, {none, c2c, c2c}}, {2, 2}), 1);
}

TEST(Graph, ATransformHasOnePassForEachAxisAndNoCopy) {
  for (const Topology& topology :
       {one_node(6), nccl_alone(6), uniform_topology(6, 4, true, Transport::nccl)}) {
    for (const Placement placement :
         {Placement::out_of_place, Placement::overwrite_input, Placement::in_place}) {
      const Graph graph = graph_of(problem_of({{181, 35, 640}, {r2c}}, placement), topology, Grid{3, 2});
      EXPECT_EQ(graph.resources.passes.size(), 6);
      EXPECT_TRUE(graph.copies.empty());
    }
  }
}

TEST(Graph, AFilterSendsNoMarginsOfAnAxisThatIsStillCut) {
  const FilterDesign design = design_of({{256, 256, 256}, {r2c}, f32, {}, {512, 512, 512}});
  const Problem problem{.transform = design.padded(), .filter = design};
  const Topology topology = nccl_alone(4);
  const Graph graph = graph_of(problem, topology, Grid{4, 1});
  EXPECT_EQ(graph.resources.passes.size(), 2 * 5);
  EXPECT_EQ(graph.exchanges.size(), 2 * 2);
  for (const Exchange& exchange : graph.exchanges) EXPECT_EQ(exchange.send_bytes, 256 * 512 * 257 * 8 / 4);
}

TEST(Graph, WorkspaceIsOneShareOrTwoForPencilsOverPeers) {
  const Problem cube = problem_of({{512, 512, 512}});
  EXPECT_EQ(graph_of(cube, one_node(4), Grid{4, 1}, 0, {}, kLargeGpu).memory.workspace, 256_MiB);
  EXPECT_EQ(graph_of(cube, one_node(4), Grid{2, 2}, 0, {}, kLargeGpu).memory.workspace, 512_MiB);
  EXPECT_EQ(graph_of(cube, uniform_topology(32, 4, true, Transport::nccl), Grid{32, 1}).memory.workspace,
            32_MiB);
  EXPECT_EQ(graph_of(cube, nccl_alone(4), Grid{4, 1}).memory.workspace, 256_MiB);
  EXPECT_EQ(graph_of(cube, nccl_alone(4), Grid{2, 2}).memory.workspace, 256_MiB);
}

Bytes exchange_workspace(const Graph& graph) { return graph.memory.workspace - graph.resources.scratch; }

TEST(Graph, ThatHoldsForAnySplitAndAnyBoxes) {
  int on_host = 0;
  std::vector<int> seeds(seed_count(900));
  std::iota(seeds.begin(), seeds.end(), 0);
  // In these, two workspaces take less than one and an overflow buffer, but are past the bound.
  seeds.insert(seeds.end(), {12136, 16938});
  for (const int seed : seeds) {
    Dice dice(seed);
    const Transform transform = random_transform(dice, dice.between(2, 4), Index{100} << seed % 24);
    const Grid grid{static_cast<int>(dice.between(2, 5)), static_cast<int>(dice.between(1, 3))};
    const int ranks = grid.p * grid.q;
    const auto per_node = static_cast<int>(dice.one_in(3) ? 1 : dice.between(1, ranks));
    const Topology topology = uniform_topology(ranks, per_node, true, Transport::nccl);
    Problem problem = problem_of(transform, random_placement(dice));
    problem.output_like_input = dice.one_in(4);
    if (!problem.output_like_input && dice.one_in(4))
      problem.input_boxes = random_tiling(dice, transform.shape, ranks);
    if (!problem.output_like_input && dice.one_in(4))
      problem.output_boxes = random_tiling(dice, output_shape(problem.transform), ranks);
    const Decomposition decomposition = rank_decompositions(problem, topology, grid).front();
    for (int rank = 0; rank < ranks; ++rank) {
      const Graph graph = graph_of(problem, topology, grid, rank);
      const bool has_peers = std::ranges::any_of(graph.exchanges, &Exchange::has_direct_segments);
      const Bytes share = std::max({largest_share(problem, decomposition), graph.signature.capacity(),
                                    has_peers ? kLeastSharedBuffer : 0});
      const int shares = has_peers && decomposition.stages.size() > 2 ? 2 : 1;
      EXPECT_LE(exchange_workspace(graph), shares * share) << seed << ": " << describe(graph);
      on_host += graph.memory.pinned_host > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(on_host, 0);
}

TEST(Graph, OnlyWhatNeitherTargetNorWorkspaceHoldsGoesToTheHost) {
  const auto on_host = [](const Transform& transform, const Topology& topology) {
    const Problem problem = problem_of(transform);
    Bytes most = 0;
    for (int rank = 0; rank < topology.ranks(); ++rank)
      most = std::max(
          most,
          graph_of(problem, topology, Grid{topology.ranks(), 1}, rank, {}, kLargeGpu).memory.pinned_host);
    return most;
  };
  for (const Topology& topology : {one_node(8), nccl_alone(8), uniform_topology(8, 4, true, Transport::nccl)})
    EXPECT_EQ(on_host({{100, 1001, 999}}, topology), 0);
  EXPECT_EQ(on_host({{1024, 1024, 1024}, {r2c}}, one_node(4)), 0);
  // The spectrum has two more reals in each row than the array that the inverse writes.
  EXPECT_EQ(on_host({{1024, 1024, 1024}, {r2c}}, nccl_alone(4)), 256 * 1024 * 2 * 4);
}

TEST(Graph, AFilterTakesPastOneShareOnlyWhatItsArrayCannotHold) {
  for (int seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    const Shape shape{dice.between(2, 60), dice.between(2, 60), dice.between(2, 60)};
    Shape padded = shape;
    if (dice.one_in(2)) padded[dice.between(0, 2)] += dice.between(1, 9);
    const FilterDesign design = design_of({shape, {dice.one_in(2) ? r2c : dct2}, f32, {}, padded});
    const Grid grid{static_cast<int>(dice.between(2, 5)), static_cast<int>(dice.between(1, 3))};
    const Topology topology = nccl_alone(grid.p * grid.q);
    const Problem problem{
        .transform = design.padded(), .placement = random_placement(dice), .filter = design};
    const Decomposition decomposition = rank_decompositions(problem, topology, grid).front();
    const Bytes share = largest_share(problem, decomposition);
    for (int rank = 0; rank < topology.ranks(); ++rank) {
      const Graph graph = graph_of(problem, topology, grid, rank);
      constexpr Bytes kAlignment = 32;
      EXPECT_LE(exchange_workspace(graph), 2 * share - graph.signature.capacity() + kAlignment)
          << describe(graph);
      EXPECT_EQ(graph.memory.pinned_host, 0);
    }
  }
}

TEST(Graph, ARedistributionTakesAsMuchAsItsLargerBox) {
  for (int seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const Transform array = random_transform(dice, dice.between(1, 4), 100000);
    Problem problem = problem_of({array.shape, {none}, array.element});
    problem.input_boxes = random_tiling(dice, array.shape, 5);
    problem.output_boxes = random_tiling(dice, array.shape, 5);
    problem.is_redistribution = true;
    for (int rank = 0; rank < 5; ++rank) {
      const Graph graph = graph_of(problem, nccl_alone(5), {}, rank);
      EXPECT_LE(graph.memory.workspace, graph.signature.capacity()) << seed;
    }
  }
}

Decomposition best(const Problem& problem, const Topology& topology) {
  return rank_decompositions(problem, topology, {}).front();
}

TEST(Graph, AnExchangeWithinTheNodesSendsNoMessages) {
  const Problem cube = problem_of({{1024, 1024, 1024}});
  const auto graph_on = [&](int ranks_per_node) {
    const Topology topology = uniform_topology(16, ranks_per_node, true, Transport::nccl);
    return graph_of(cube, topology, Grid{4, 4});
  };
  const Graph rows_on_nodes = graph_on(4);
  EXPECT_FALSE(rows_on_nodes.exchanges[0].needs_messages);
  EXPECT_TRUE(rows_on_nodes.exchanges[1].needs_messages);
  // Rank 0's row is on one node here too, but the next row is not, and all ranks must make the same calls.
  const Graph straddling = graph_on(6);
  EXPECT_TRUE(straddling.exchanges[0].needs_messages);
  EXPECT_EQ(straddling.memory.reserve, rows_on_nodes.memory.reserve) << "One communicator serves both.";
}

TEST(CostModel, TakesSlabsUntilTheyRunOut) {
  const Problem cube = problem_of({{512, 512, 512}});
  EXPECT_EQ(best(cube, one_node(8)).stages, (std::vector<Pencils>{{0, -1}, {1, -1}}));
  EXPECT_GT(best(cube, uniform_topology(4096, 8, true, Transport::nccl)).stages.size(), 2);
}

TEST(CostModel, CutsABatchAxisWhereverItIs) {
  EXPECT_EQ(describe(best(problem_of({{64, 64, 64}, {c2c, none, c2c}}), one_node(4))), "4x1 (1,-)");
}

TEST(CostModel, SendsFewMessagesWhenSharesAreSmall) {
  const Problem cube = problem_of({{512, 512, 512}});
  EXPECT_EQ(best(cube, uniform_topology(1024, 8, true, Transport::nccl)).grid, (Grid{32, 32}));
}

TEST(CostModel, KeepsOneExchangeWithinTheNodesWhenSharesAreLarge) {
  const Problem cube = problem_of({{4096, 4096, 4096}});
  EXPECT_EQ(best(cube, uniform_topology(1024, 8, true, Transport::nccl)).grid, (Grid{128, 8}));
  EXPECT_EQ(best(cube, uniform_topology(1024, 4, true, Transport::nccl)).grid, (Grid{256, 4}));
}

TEST(CostModel, AdoptsTheCallersBoxesWhenTheyArePencils) {
  Problem problem = problem_of({{64, 64, 64}});
  for (int rank = 0; rank < 4; ++rank) problem.input_boxes.push_back(slice(whole({64, 64, 64}), 1, rank, 4));
  EXPECT_FALSE(reshapes_input(problem, best(problem, one_node(4))));
}

// The segments are disjoint if they lie in the box, come from boxes that tile the array, and add up to its
// size.
void expect_accounted_for(const std::vector<Segment>& segments, const Box& box, const Exchange& exchange) {
  Index elements = 0;
  Bytes end = 0;
  for (const Segment& segment : segments) {
    ASSERT_EQ(intersection(segment.box, box), segment.box);
    elements += segment.box.size();
    Bytes bytes = 0;
    for (int chunk = 0; chunk < exchange.chunks.count; ++chunk)
      bytes += exchange.runs_of(segment, chunk, segment.pitch).total();
    ASSERT_EQ(bytes, segment.box.size() * exchange.slot_bytes());
    if (segment.is_direct && exchange.stores && &segments == &exchange.sends) continue;
    ASSERT_GE(segment.range.offset, end) << "Two segments overlap in their buffer.";
    end = segment.range.offset +
          bytes / (segment.pitch > 0 ? segment.box.shape[exchange.chunks.row_axis().value()] : 1);
  }
  ASSERT_EQ(elements, box.size());
}

void expect_each_element_moves_once(const Problem& problem, const Topology& topology, Grid grid) {
  const Decomposition decomposition = rank_decompositions(problem, topology, grid).front();
  std::array<std::vector<std::vector<Reshape>>, 2> directions;
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    Workload workload = workload_of(problem, decomposition, topology, rank, {});
    for (std::size_t i = 0; i < directions.size(); ++i)
      directions.at(i).push_back(std::move(workload.pipelines[i].reshapes));
  }
  for (const std::vector<std::vector<Reshape>>& all : directions) {
    for (std::size_t i = 0; i < all[0].size(); ++i) {
      Index arrived = 0;
      for (int rank = 0; rank < topology.ranks(); ++rank) {
        const Reshape& mine = all[rank].at(i);
        expect_accounted_for(mine.exchange.sends, mine.before, mine.exchange);
        expect_accounted_for(mine.exchange.receives, mine.after, mine.exchange);
        for (const Segment& sent : mine.exchange.sends) {
          const Exchange& theirs = all[sent.peer][i].exchange;
          const auto received = std::ranges::find(theirs.receives, rank, &Segment::peer);
          ASSERT_TRUE(received != theirs.receives.end() && received->box == sent.box &&
                      received->is_direct == sent.is_direct && theirs.chunks == mine.exchange.chunks);
          arrived += sent.box.size();
        }
      }
      EXPECT_EQ(arrived, product(output_shape(problem.transform)));
    }
  }
}

TEST(ExchangeMaps, MessagesEndAtTheSplitsOfEitherRank) {
  const auto messages = [](std::array<Bytes, 2> split_offsets) {
    const Exchange exchange{.chunks = {2},
                            .sends = {{1, whole({100}), {1000, 400}, false, 0, split_offsets}}};
    std::vector<Bytes> ends{1000};
    for (int chunk = 0; chunk < exchange.chunks.count; ++chunk) {
      exchange.for_each_message(exchange.sends, chunk, [&](int, ByteRange range) {
        EXPECT_EQ(range.offset, ends.back());
        ends.push_back(range.offset + range.bytes);
      });
    }
    return ends;
  };
  EXPECT_EQ(messages({}), (std::vector<Bytes>{1000, 1200, 1400}));
  EXPECT_EQ(messages({0, 200}), (std::vector<Bytes>{1000, 1200, 1400}));
  EXPECT_EQ(messages({40, 40}), (std::vector<Bytes>{1000, 1040, 1200, 1400}));
  EXPECT_EQ(messages({40, 396}), (std::vector<Bytes>{1000, 1040, 1200, 1396, 1400}));
  EXPECT_EQ(messages({204, 300}), (std::vector<Bytes>{1000, 1200, 1204, 1300, 1400}));
}

TEST(ExchangeMaps, OnThousandsOfRanks) {
  expect_each_element_moves_once(problem_of({{16384, 16384, 16384}, {r2c}}),
                                 uniform_topology(4096, 8, true, Transport::nccl), {64, 64});
  expect_each_element_moves_once(problem_of({{50, 1001, 37}}),
                                 uniform_topology(4096, 6, true, Transport::mpi), {128, 32});
  expect_each_element_moves_once(problem_of({{9000, 700}, {r2c}}), nccl_alone(509), {509, 1});
}

TEST(ExchangeMaps, OfRandomProblems) {
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    Problem problem = problem_of(random_transform(dice, dice.between(2, 5), 100000), random_placement(dice));
    problem.output_like_input = dice.one_in(3);
    const Grid grid{static_cast<int>(dice.between(1, 5)), static_cast<int>(dice.between(1, 4))};
    Topology topology =
        uniform_topology(grid.p * grid.q, static_cast<int>(dice.between(1, 6)), true, Transport::nccl);
    topology.least_chunk = 512;
    expect_each_element_moves_once(problem, topology, grid);
    for (int rank = 0; rank < topology.ranks(); ++rank)
      EXPECT_NO_THROW(graph_of(problem, topology, grid, rank)) << seed;
  }
}

TEST(TuningFile, VersionOneOpensAndDamageIsIgnored) {
  const std::filesystem::path folder = testing::TempDir() + "weftfft-tuning-file-" + std::to_string(getpid());
  remember_tuning(folder, "subject", {Transport::nccl, "2x1 (0,-) (1,-)"});
  const std::filesystem::path file = folder / (digest("subject") + ".tuning");
  std::stringstream written;
  written << std::ifstream(file).rdbuf();
  EXPECT_EQ(written.str(), "weftfft tuning 1\nsubject\nnccl\n2x1 (0,-) (1,-)\n");
  EXPECT_EQ(recall_tuning(folder, "subject").value_or(Choice{}).decomposition, "2x1 (0,-) (1,-)");
  EXPECT_FALSE(recall_tuning(folder, "another"));
  std::ofstream(file) << "weftfft tuning 1\r\nsubject\r\ndefault\r\n1x1 (-,-)\r\n";
  EXPECT_EQ(recall_tuning(folder, "subject").value_or(Choice{Transport::mpi}).transport, std::nullopt);
  remember_tuning(folder, "subject", {Transport::mpi, "2x1 (0,-) (1,-)", true});
  EXPECT_TRUE(recall_tuning(folder, "subject").value_or(Choice{}).uses_alltoallv);
  std::ofstream(file) << "weftfft tuning 1\nsubject\nncc";
  EXPECT_FALSE(recall_tuning(folder, "subject"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace weft
