#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/element.hpp"
#include "core/text.hpp"
#include "dist/cost.hpp"
#include "graph/cuts.hpp"
#include "tests/dist/paper_job.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/values.hpp"

// The values and the memory of graphs, above all of those in rounds, with no device.
namespace weft {
namespace {

using enum Kind;

// The largest error of both directions, over the bound.
double error_on_paper(const Transform& transform, const std::vector<Graph>& graphs, Dice& dice) {
  double largest = 0;
  for (const Direction direction : kDirections) {
    const bool forward = direction == Direction::forward;
    const Shape from = forward ? transform.shape : output_shape(transform);
    const Shape to = forward ? output_shape(transform) : transform.shape;
    const Values all =
        random_values(product(from), forward ? transform.element : output_element(transform), 5);
    const Values wanted = reference_transform(transform, direction, all);
    std::vector<Values> sources;
    Values expected;
    for (const Graph& graph : graphs) {
      sources.push_back(values_in(all, from, forward ? graph.input_box : graph.output_box));
      std::ranges::copy(values_in(wanted, to, forward ? graph.output_box : graph.input_box),
                        std::back_inserter(expected));
    }
    Values got;
    for (const Values& part : run_on_paper(graphs, direction, sources, dice))
      std::ranges::copy(part, std::back_inserter(got));
    const double error = errors_of(got, expected).largest;
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest / error_bound(transform);
}

TEST(OnPaper, RandomProblemsGiveTheRightValues) {
  for (int seed = 0; seed < seed_count(1500); ++seed) {
    Dice dice(seed);
    Problem problem{checked(random_transform(dice, dice.between(dice.one_in(8) ? 1 : 2, 4), 3000)),
                    random_placement(dice)};
    problem.transform.norm = Norm::none;
    if (seed % 4 == 3) problem.transform = checked(with_random_modes(dice, problem.transform));
    if (seed % 5 < 2)
      problem.tolerance = std::pow(10, -dice.between(1, is_double(problem.transform.element) ? 12 : 5));
    const Grid grid{static_cast<int>(dice.between(1, 4)), static_cast<int>(dice.between(1, 3))};
    const int ranks = grid.p * grid.q;
    if (dice.one_in(8)) problem.input_boxes = random_tiling(dice, problem.transform.shape, ranks);
    if (dice.one_in(8)) problem.output_boxes = random_tiling(dice, output_shape(problem.transform), ranks);
    if (dice.one_in(6))
      problem.whole_axes = {static_cast<int>(dice.between(0, std::ssize(problem.transform.shape) - 1))};
    problem.output_like_input = dice.one_in(3) && problem.input_boxes.empty() && problem.output_boxes.empty();
    Candidate candidate{static_cast<Mode>(seed % 3), dice.between(1, dice.one_in(2) ? 5 : 40), dice.one_in(2),
                        dice.one_in(4)};
    candidate.spends_on_overlap = seed % 7 < 4;
    const bool on_device = candidate.mode != Mode::streamed;
    Topology topology = uniform_topology(ranks, static_cast<int>(dice.between(1, 6)), on_device,
                                         on_device && dice.one_in(2) ? Transport::nccl : Transport::mpi);
    topology.least_chunk = dice.one_in(2) ? 256 : 16;
    const std::vector<Graph> graphs = all_graphs(problem, topology, grid, candidate, seed % 11 < 5);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, describe(graphs[0])));
    ASSERT_NO_THROW(EXPECT_LT(error_on_paper(problem.transform, graphs, dice), 1));
  }
}

TEST(OnPaper, PeersThatDoNotWaitOverwriteWhatIsStillInUse) {
  const Problem problem{checked({{8, 8, 8}, {c2c}, cf32, Norm::none}), Placement::in_place, {}, {}, true};
  const Topology topology = uniform_topology(4, 4, true, Transport::mpi);
  for (const Candidate& candidate : {Candidate{}, Candidate{Mode::lean, 2}}) {
    std::vector<Graph> graphs = all_graphs(problem, topology, Grid{2, 2}, candidate);
    for (Graph& graph : graphs) {
      for (CallGraph& call : graph.calls)
        std::erase_if(call.tasks,
                      [](const Task& task) { return std::holds_alternative<AwaitClearToSend>(task.action); });
    }
    Dice dice(1);
    double largest = 0;
    for (int order = 0; order < 10; ++order)
      largest = std::max(largest, error_on_paper(problem.transform, graphs, dice));
    EXPECT_GT(largest, 1) << name_of(candidate.mode);
  }
}

// Here the segments have several groups, and their ends and those of the chunks fall anywhere in them.
TEST(OnPaper, LongSegmentsOverlapInEveryLayout) {
  for (int seed = 0; seed < seed_count(200); ++seed) {
    Dice dice(seed);
    Transform transform = random_transform(dice, dice.between(2, 4), 100);
    for (Index& extent : transform.shape) extent = dice.between(2, 4);
    for (int longer = 0; longer < 2; ++longer)
      transform.shape[dice.between(0, std::ssize(transform.shape) - 1)] = dice.between(20, 80 - 45 * longer);
    if (product(transform.shape) > 9000) continue;
    if (dice.one_in(3) && transform.kinds[0] != r2c) transform.kinds[0] = none;
    transform.norm = Norm::none;
    Problem problem{checked(dice.one_in(3) ? with_random_modes(dice, transform) : transform),
                    random_placement(dice)};
    if (dice.one_in(2)) problem.tolerance = 1e-3;
    const Grid grid{static_cast<int>(dice.between(2, 3)), static_cast<int>(dice.between(1, 2))};
    Topology topology = uniform_topology(grid.p * grid.q, std::array{1, grid.q, 2, 6}.at(dice.between(0, 3)),
                                         seed % 3 > 0, seed % 3 > 0 ? Transport::nccl : Transport::mpi);
    topology.least_chunk = 16;
    const std::vector<Graph> graphs = all_graphs(
        problem, topology, grid, {.keeps_overflow = !dice.one_in(4), .spends_on_overlap = seed % 2 == 0},
        /*copies_between_peers=*/true);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, describe(graphs[0])));
    ASSERT_NO_THROW(EXPECT_LT(error_on_paper(problem.transform, graphs, dice), 1));
  }
}

// The first pass after the exchange lengthens the axis by which the second one advances.
TEST(OnPaper, APassMayChangeTheAxisOfTheChunks) {
  for (const Transform& transform : {Transform{{6, 4, 5}, {r2c, c2c, dct2}, f32, Norm::none},
                                     {{6, 4, 5}, {c2c}, cf32, Norm::none, {4, 4, 5}}}) {
    Problem problem{checked(transform)};
    for (int rank = 0; rank < 2; ++rank)
      problem.input_boxes.push_back(slice(whole(transform.shape), 1, rank, 2));
    problem.whole_axes = {0};
    Topology topology = uniform_topology(2, 1, false, Transport::mpi);
    topology.least_chunk = 16;
    Dice dice(1);
    EXPECT_LT(error_on_paper(problem.transform, all_graphs(problem, topology, Grid{2, 1}, {}), dice), 1);
  }
}

// The random problems are too small for strips that are cut on sectors.
TEST(Rounds, OfWideStripsGiveTheRightValues) {
  for (const Transform& transform : {Transform{{5, 4, 104}},
                                     {{6, 104}, {r2c, c2c}},
                                     {{6, 200}, {r2c, none}},
                                     {{3, 4, 209}, {dct2, c2c, c2c}}}) {
    for (const Grid grid : {Grid{1, 1}, {2, 1}, {2, 2}}) {
      for (const Mode mode : {Mode::lean, Mode::streamed}) {
        Problem problem{checked(transform), Placement::in_place};
        problem.transform.norm = Norm::none;
        const Topology topology = uniform_topology(grid.p * grid.q, 2, mode == Mode::lean, Transport::mpi);
        const std::vector<Graph> graphs = all_graphs(problem, topology, grid, {mode, 3});
        SCOPED_TRACE(describe(graphs[0]));
        Dice dice(1);
        EXPECT_LT(error_on_paper(problem.transform, graphs, dice), 1);
      }
    }
  }
}

TEST(Rounds, NeedATenthOfAShareAtMost) {
  const std::vector<Transform> transforms{{{1024, 1024, 1024}},
                                          {{1001, 999, 1003}, {r2c}},
                                          {{1021, 1022, 1023}, {dct2}},
                                          {{1001, 999, 1003}, {r2c, dst1, c2c}},
                                          {{1001, 999, 1003}, {dct4, r2c, none}},
                                          {{30001, 29999}},
                                          {{30001, 29999}, {r2c}},
                                          {{30001, 29999}, {r2c, c2c}}};
  for (const Transform& transform : transforms) {
    for (const Placement placement : {Placement::out_of_place, Placement::in_place}) {
      for (const auto& [grid, per_node] : {std::pair(Grid{1, 1}, 1), {{4, 1}, 4}, {{3, 2}, 1}, {{2, 3}, 4}}) {
        const Problem problem{checked(transform), placement, {}, {}, grid.p == 3};
        const Topology topology = uniform_topology(grid.p * grid.q, per_node, true, Transport::nccl);
        for (const Graph& graph : all_graphs(problem, topology, grid, {Mode::lean, kMostRounds})) {
          EXPECT_LE(graph.memory.workspace + graph.memory.tables, graph.signature.capacity() / 10)
              << describe(graph);
        }
      }
    }
  }
}

// Some ranks have one plane and others two, or none.
TEST(Rounds, AndNoMoreWhereTheSplitIsCoarse) {
  for (const Index planes : {3, 7}) {
    const Problem problem{checked({{planes, 4000, 3999}, {r2c}})};
    const Topology topology = uniform_topology(4, 1, true, Transport::nccl);
    for (const Graph& graph : all_graphs(problem, topology, Grid{4, 1}, {Mode::lean, kMostRounds})) {
      EXPECT_LE(graph.memory.workspace,
                largest_share(problem, rank_decompositions(problem, topology, Grid{4, 1}).front()) / 10)
          << describe(graph);
    }
  }
}

TEST(Rounds, NorWithTheCallersBricks) {
  const Shape shape{512, 512, 512};
  for (const Placement placement : {Placement::out_of_place, Placement::in_place}) {
    Problem problem{checked({shape}), placement};
    for (int rank = 0; rank < 8; ++rank)
      problem.input_boxes.push_back(Cuts{{2, 2, 2}}.piece(whole(shape), rank));
    problem.output_boxes = problem.input_boxes;
    const Topology topology = uniform_topology(8, 4, true, Transport::nccl);
    for (const Graph& graph : all_graphs(problem, topology, {}, {Mode::lean, kMostRounds}))
      EXPECT_LE(graph.memory.workspace, graph.signature.capacity() / 10) << describe(graph);
  }
}

// OpenCL limits a buffer on the host as any other. Host arrays overflow into plain memory.
TEST(Rounds, AnOverflowOnTheHostIsOneAllocation) {
  const Problem problem{checked({{3, 400, 399}, {r2c}})};
  const Topology topology = uniform_topology(4, 1, false, Transport::mpi);
  const auto of_empty_rank = [&](Mode mode) {
    return all_graphs(problem, topology, Grid{4, 1}, {mode, kMostRounds}).back().resources;
  };
  const Resources lean = of_empty_rank(Mode::lean);
  EXPECT_EQ(lean.host_overflow_bytes(), 3 * 100 * 200 * 8);
  EXPECT_EQ(lean.largest_buffer(), lean.host_overflow_bytes());
  const Resources streamed = of_empty_rank(Mode::streamed);
  EXPECT_LT(streamed.largest_buffer(), streamed.host_overflow_bytes());
}

// The copies to the device of a streamed transform on one rank: how many calls, and their shortest rows.
std::pair<Index, Bytes> uploads_of(const Transform& transform, Index divisor) {
  const Problem problem{checked(transform), Placement::in_place};
  const Graph graph =
      all_graphs(problem, uniform_topology(1, 1, false, Transport::mpi), {}, {Mode::streamed, divisor})
          .front();
  std::pair<Index, Bytes> uploads{0, 1_GiB};
  std::byte nowhere{};
  for (const CallGraph& call : graph.calls) {
    for (const Task& task : call.tasks) {
      if (task.lane != Lane::upload) continue;
      const BoxCopies& copies = graph.copies[std::get<Copy>(task.action).boxes];
      for (const BoxPiece& piece : graph.pieces_of(copies)) {
        for_each_rows(Address{&nowhere}, piece, bytes_of(copies.kind.element),
                      [&](std::byte*, Bytes, const Rows& rows) {
                        uploads = {uploads.first + 1, std::min(uploads.second, rows.bytes)};
                      });
      }
    }
  }
  return uploads;
}

TEST(Rounds, StreamInFewCopiesOfLongRows) {
  EXPECT_EQ(uploads_of({{1024, 1024, 1024}}, 16), std::pair(Index{4 * 16}, 512_KiB));
  EXPECT_LT(uploads_of({{8192, 1001, 100}, {r2c, none, none}}, 16).first, 1000);
}

}  // namespace
}  // namespace weft
