#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/element.hpp"
#include "core/text.hpp"
#include "dist/cost.hpp"
#include "dist/estimate.hpp"
#include "local/piecewise/cuts.hpp"
#include "tests/dist/paper_job.hpp"
#include "tests/dist/team.hpp"

// Lean and streamed schedules and the dry run, with no device.
namespace weft {
namespace {

using enum Kind;

std::vector<Schedule> all_schedules(const Problem& problem, const Topology& topology,
                                    std::optional<Grid> grid, const Candidate& candidate) {
  const Decomposition decomposition = rank_decompositions(problem, topology, grid).front();
  std::vector<Schedule> schedules;
  schedules.reserve(topology.ranks());
  for (int rank = 0; rank < topology.ranks(); ++rank)
    schedules.push_back(make_schedule(problem, decomposition, topology, rank, {}, candidate));
  return schedules;
}

void expect_right_on_paper(const Transform& transform, const std::vector<Schedule>& schedules) {
  for (const Direction direction : kDirections) {
    const bool forward = direction == Direction::forward;
    const Shape from = forward ? transform.shape : output_shape(transform);
    const Shape to = forward ? output_shape(transform) : transform.shape;
    const Values all =
        random_values(product(from), forward ? transform.element : output_element(transform), 5);
    const Values wanted = reference_transform(transform, direction, all);
    std::vector<Values> sources;
    Values expected;
    for (const Schedule& schedule : schedules) {
      sources.push_back(values_in(all, from, forward ? schedule.input_box : schedule.output_box));
      std::ranges::copy(values_in(wanted, to, forward ? schedule.output_box : schedule.input_box),
                        std::back_inserter(expected));
    }
    Values got;
    for (const Values& part : run_on_paper(schedules, direction, sources))
      std::ranges::copy(part, std::back_inserter(got));
    EXPECT_LT(errors_of(got, expected).largest, error_bound(transform)) << name_of(direction);
  }
}

TEST(Rounds, OfRandomProblemsGiveTheRightValues) {
  for (int seed = 0; seed < seed_count(1000); ++seed) {
    Dice dice(seed);
    Problem problem{checked(random_transform(dice, dice.between(dice.one_in(8) ? 1 : 2, 4), 3000)),
                    random_placement(dice)};
    problem.transform.norm = Norm::none;
    const Grid grid{static_cast<int>(dice.between(1, 4)), static_cast<int>(dice.between(1, 3))};
    const int ranks = grid.p * grid.q;
    if (dice.one_in(8)) problem.input_boxes = random_tiling(dice, problem.transform.shape, ranks);
    if (dice.one_in(8)) problem.output_boxes = random_tiling(dice, output_shape(problem.transform), ranks);
    problem.output_like_input = dice.one_in(3) && problem.input_boxes.empty() && problem.output_boxes.empty();
    const Candidate candidate{dice.one_in(3) ? Mode::streamed : Mode::lean,
                              dice.between(1, dice.one_in(2) ? 5 : 40)};
    Topology topology = uniform_topology(ranks, static_cast<int>(dice.between(1, 6)),
                                         candidate.mode == Mode::lean, Transport::mpi);
    topology.least_chunk = 256;
    const std::vector<Schedule> schedules = all_schedules(problem, topology, grid, candidate);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, describe(schedules[0], topology)));
    ASSERT_NO_THROW(expect_right_on_paper(problem.transform, schedules));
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
        const std::vector<Schedule> schedules = all_schedules(problem, topology, grid, {mode, 3});
        SCOPED_TRACE(describe(schedules[0], topology));
        expect_right_on_paper(problem.transform, schedules);
      }
    }
  }
}

Cluster cluster_of(int ranks, int ranks_per_node, Bytes device_memory = 80_GiB) {
  return {ranks, ranks_per_node, {}, true, Transport::nccl, device_memory, 256_GiB};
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
        for (const Schedule& schedule : all_schedules(problem, topology, grid, {Mode::lean, kMostRounds})) {
          EXPECT_LE(schedule.memory.workspace + schedule.memory.tables, schedule.signature.capacity() / 10)
              << describe(schedule, topology);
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
    for (const Schedule& schedule : all_schedules(problem, topology, Grid{4, 1}, {Mode::lean, kMostRounds})) {
      EXPECT_LE(schedule.memory.workspace, largest_share(problem, schedule.decomposition) / 10)
          << describe(schedule, topology);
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
    for (const Schedule& schedule : all_schedules(problem, topology, {}, {Mode::lean, kMostRounds}))
      EXPECT_LE(schedule.memory.workspace, schedule.signature.capacity() / 10)
          << describe(schedule, topology);
  }
}

// OpenCL limits a buffer on the host as any other. Host arrays overflow into plain memory.
TEST(Rounds, AnOverflowOnTheHostIsOneAllocation) {
  const Problem problem{checked({{3, 400, 399}, {r2c}})};
  const Topology topology = uniform_topology(4, 1, false, Transport::mpi);
  const auto of_empty_rank = [&](Mode mode) {
    return all_schedules(problem, topology, Grid{4, 1}, {mode, kMostRounds}).back().resources;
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
  const Schedule schedule =
      all_schedules(problem, uniform_topology(1, 1, false, Transport::mpi), {}, {Mode::streamed, divisor})
          .front();
  std::pair<Index, Bytes> uploads{0, 1_GiB};
  std::byte nowhere{};
  for (const PiecewisePass& piecewise : schedule.resources.piecewise_passes) {
    for (const PiecewisePass::Round& round : piecewise.rounds) {
      for (const BoxPiece& piece : piecewise.patterns[round.pattern].gather) {
        for_each_rows(Address{&nowhere}, piece, piecewise.gathered_element,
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

TEST(Estimate, ACpusMemoryIsPromisedOnce) {
  const Options options{.placement = Placement::in_place, .residence = Residence::host};
  const Estimate streamed =
      estimate({{512, 512, 500}}, options, {1, 1, {.is_gpu = false}, false, Transport::mpi, 1_GiB, 1_GiB});
  EXPECT_EQ(streamed.refusal, "");
  EXPECT_LE(streamed.memory.device_total() + streamed.host_bytes, 1_GiB);
}

TEST(Estimate, TakesTheFastestModeThatFits) {
  const Transform cube{{2048, 2048, 2048}};
  const Options in_place{.placement = Placement::in_place};
  EXPECT_EQ(estimate(cube, in_place, cluster_of(4, 4, 33_GiB)).mode, Mode::fast);
  const Estimate lean = estimate(cube, in_place, cluster_of(4, 4, 18_GiB));
  EXPECT_EQ(lean.mode, Mode::lean);
  EXPECT_EQ(lean.refusal, "");
  EXPECT_EQ(lean.bytes_within_nodes, 48_GiB);
  EXPECT_EQ(lean.bytes_between_nodes, 0);
  EXPECT_NE(estimate(cube, in_place, cluster_of(4, 4, 16_GiB)).refusal.find("only 16 GiB is free"),
            std::string::npos);
}

// In fast mode this job has no workspace. Rounds add one, but pin less on the host.
TEST(Estimate, ARefusalAsksForNoMoreThanTheJobNeeds) {
  const auto within = [](Bytes device, Bytes host) {
    return estimate({{152, 152, 156}},
                    {.placement = Placement::overwrite_input, .memory_budget = device, .host_budget = host},
                    {4, 1, {}, false, Transport::mpi, 1_GiB, 1_GiB});
  };
  const Estimate fast = within(1_GiB, 1_GiB);
  EXPECT_EQ(fast.memory.workspace, 0);
  EXPECT_EQ(within(1, 1_GiB).memory.device_total(), fast.memory.device_total());
  EXPECT_LT(within(1_GiB, 1).host_bytes, fast.host_bytes / 4);
}

TEST(Estimate, AStreamedCubeMakesTwoRoundTrips) {
  const Estimate streamed =
      estimate({{1024, 1024, 1024}}, {.placement = Placement::in_place, .residence = Residence::host},
               cluster_of(1, 1, 2_GiB));
  EXPECT_EQ(streamed.refusal, "");
  EXPECT_EQ(streamed.forward_steps.size(), 2);
  EXPECT_EQ(streamed.host_bytes, 8_GiB);
}

TEST(Estimate, HasTheFiguresOfAllRanksThoughItPlansAFew) {
  for (int seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    Problem problem{checked(random_transform(dice, dice.between(2, 3), 100'000'000)), random_placement(dice)};
    Cluster cluster = cluster_of(static_cast<int>(dice.between(1, 30)), static_cast<int>(dice.between(1, 8)));
    cluster.message_transport = Transport::mpi;
    problem.output_like_input = dice.one_in(3);
    const Candidate candidate = dice.one_in(2) ? Candidate{} : Candidate{Mode::lean, 2};
    const Estimate few = estimate(problem.transform,
                                  {.placement = problem.placement,
                                   .mode = candidate.mode,
                                   .output_like_input = problem.output_like_input},
                                  cluster);
    Bytes device = 0;
    Bytes host = 0;
    Bytes sent = 0;
    for (const Schedule& schedule : all_schedules(problem, few.topology, {}, candidate)) {
      device = std::max(device, schedule.memory.device_total());
      host = std::max(host, schedule.memory.host_total());
      for (const Phase& phase : phases_of(schedule, Direction::forward))
        sent += phase.is_exchange ? phase.bytes : 0;
    }
    EXPECT_EQ(few.memory.device_total(), device) << seed;
    EXPECT_EQ(few.host_bytes, host) << seed;
    EXPECT_EQ(few.bytes_within_nodes + few.bytes_between_nodes, sent) << seed;
  }
}

TEST(Estimate, FindsTheFewestRanks) {
  for (int seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const Transform transform{{dice.between(20, 1500), dice.between(500, 1500), dice.between(500, 1500)},
                              {dice.one_in(2) ? r2c : c2c}};
    const Options options{.placement = random_placement(dice),
                          .mode = dice.one_in(3) ? std::optional(Mode::fast) : std::nullopt};
    const Bytes memory = 1_GiB + product(transform.shape) * 8 / dice.between(2, 12);
    int fewest = 1;
    while (!estimate(transform, options, cluster_of(fewest, 4, memory)).refusal.empty()) ++fewest;
    EXPECT_EQ(fewest_ranks(transform, options, cluster_of(1, 4, memory)), fewest) << seed;
  }
  EXPECT_EQ(fewest_ranks({{100000, 100000, 100000}}, {}, cluster_of(1, 4)), std::nullopt);
  EXPECT_EQ(fewest_ranks({{Index{1} << 36}}, {}, cluster_of(1, 4)), std::nullopt);
}

}  // namespace
}  // namespace weft
