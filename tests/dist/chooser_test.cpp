#include <gtest/gtest.h>

#include "core/element.hpp"
#include "core/text.hpp"
#include "dist/cost.hpp"
#include "dist/job_size.hpp"
#include "tests/dist/paper_job.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"

// The chooser and the dry run, with no device.
namespace weft {
namespace {

using enum Kind;

Cluster cluster_of(int ranks, int ranks_per_node, Bytes device_memory = 80_GiB) {
  return {ranks, ranks_per_node, {}, true, Transport::nccl, device_memory, 256_GiB};
}

Estimate estimate_of(const Transform& transform, const Options& options, const Cluster& cluster) {
  return estimate(request_for(transform, options), cluster);
}

TEST(Estimate, ACpusMemoryIsPromisedOnce) {
  const Options options{.placement = Placement::in_place, .residence = Residence::host};
  const Estimate streamed =
      estimate_of({{512, 512, 500}}, options, {1, 1, {.is_gpu = false}, false, Transport::mpi, 1_GiB, 1_GiB});
  EXPECT_EQ(streamed.refusal, "");
  EXPECT_LE(streamed.memory.device_total() + streamed.host_bytes, 1_GiB);
}

TEST(Estimate, TakesTheFastestModeThatFits) {
  const Transform cube{{2048, 2048, 2048}};
  const Options in_place{.placement = Placement::in_place};
  EXPECT_EQ(estimate_of(cube, in_place, cluster_of(4, 4, 33_GiB)).mode, Mode::fast);
  const Estimate lean = estimate_of(cube, in_place, cluster_of(4, 4, 18_GiB));
  EXPECT_EQ(lean.mode, Mode::lean);
  EXPECT_EQ(lean.refusal, "");
  EXPECT_EQ(lean.bytes_within_nodes, 48_GiB);
  EXPECT_EQ(lean.bytes_between_nodes, 0);
  EXPECT_NE(estimate_of(cube, in_place, cluster_of(4, 4, 16_GiB)).refusal.find("only 16 GiB is free"),
            std::string::npos);
}

// In fast mode this job has no workspace. Rounds add one, but pin less on the host.
TEST(Estimate, ARefusalAsksForNoMoreThanTheJobNeeds) {
  const auto within = [](Bytes device, Bytes host) {
    return estimate_of(
        {{152, 152, 156}},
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
      estimate_of({{1024, 1024, 1024}}, {.placement = Placement::in_place, .residence = Residence::host},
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
    const Candidate candidate = dice.one_in(2)
                                    ? Candidate{.keeps_overflow = true}
                                    : Candidate{.mode = Mode::lean, .divisor = 2, .spends_on_overlap = true};
    const Estimate few = estimate_of(problem.transform,
                                     {.placement = problem.placement,
                                      .mode = candidate.mode,
                                      .output_like_input = problem.output_like_input},
                                     cluster);
    Bytes device = 0;
    Bytes host = 0;
    Bytes sent = 0;
    for (const Graph& graph : all_graphs(problem, few.topology, {}, candidate)) {
      device = std::max(device, graph.memory.device_total());
      host = std::max(host, graph.memory.host_total());
      for (const Phase& phase : graph.calls[0].phases) sent += phase.is_exchange ? phase.bytes : 0;
    }
    EXPECT_EQ(few.memory.device_total(), device) << seed;
    EXPECT_EQ(few.host_bytes, host) << seed;
    EXPECT_EQ(few.bytes_within_nodes + few.bytes_between_nodes, sent) << seed;
  }
}

TEST(JobSize, IsTheFewestWholeNodes) {
  for (int seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const Transform transform{{dice.between(20, 1500), dice.between(500, 1500), dice.between(500, 1500)},
                              {dice.one_in(2) ? r2c : c2c}};
    const Request request =
        request_for(transform, {.placement = random_placement(dice),
                                .mode = dice.one_in(3) ? std::optional(Mode::fast) : std::nullopt,
                                .transport = Transport::peer});
    const Bytes memory = 1_GiB + product(transform.shape) * 8 / dice.between(2, 12);
    int fewest = 1;
    while (!estimate(request, cluster_of(fewest, 4, memory)).refusal.empty()) fewest += fewest < 4 ? 1 : 4;
    EXPECT_EQ(fewest_ranks(request, cluster_of(1, 4, memory)), fewest) << seed;
  }
  EXPECT_EQ(fewest_ranks(request_for({{100000, 100000, 100000}}, {}), cluster_of(1, 4)), std::nullopt);
  EXPECT_EQ(fewest_ranks(request_for({{Index{1} << 36}}, {}), cluster_of(1, 4)), std::nullopt);
}

struct RandomJob {
  Request request;
  Cluster cluster;
};

// The budgets lie around those at which the modes, the grids and the transports begin to fit.
RandomJob random_job(Dice& dice) {
  Transform transform = checked(random_transform(dice, dice.between(2, 4), 1000));
  // Large beside NCCL's reserve, and at times with an axis that is too short to cut evenly.
  const auto side = static_cast<Index>(std::pow(2e9, 1.0 / static_cast<double>(transform.shape.size())));
  for (Index& extent : transform.shape)
    extent = dice.one_in(8) ? dice.between(2, 9) : dice.between(side / 2, side);
  Cluster cluster = cluster_of(static_cast<int>(dice.between(2, 12)), static_cast<int>(dice.between(1, 4)));
  const Bytes share = product(output_shape(transform)) * bytes_of(output_element(transform)) / cluster.ranks;
  cluster.device_memory = share * dice.between(90, 330) / 100 + kDriverReserve + dice.between(0, 2) * 520_MiB;
  return {request_for(transform, {.placement = random_placement(dice), .transport = Transport::peer}),
          cluster};
}

// Lowers every rank of every grid in every mode, with no bound and no class of ranks.
std::optional<double> seconds_by_brute_force(const RandomJob& job) {
  const Cluster& cluster = job.cluster;
  const Topology topology =
      uniform_topology(cluster.ranks, cluster.ranks_per_node, true, cluster.message_transport);
  const Budget budget = budget_of({}, cluster.device_memory, {cluster.host_memory}, cluster.limits);
  const std::vector<Decomposition> open = rank_decompositions(job.request.problem, topology, {});
  std::optional<double> best;
  for (const Index q : divisors(cluster.ranks)) {
    Request request = job.request;
    request.grid = Grid{static_cast<int>(cluster.ranks / q), static_cast<int>(q)};
    const Chooser chooser(request, topology, cluster.limits, 0);
    for (const Candidate& candidate : chooser.candidates()) {
      const std::string name = describe(chooser.decomposition(candidate));
      const auto same =
          std::ranges::find(open, name, [](const Decomposition& each) { return describe(each); });
      const double seconds = same->seconds + added_seconds(request.problem, cluster.ranks, candidate);
      bool all_fit = seconds < best.value_or(INFINITY);
      for (int rank = 0; rank < cluster.ranks && all_fit; ++rank)
        all_fit = budget.shortage(needs_of(chooser.lower(candidate, rank))).empty();
      if (all_fit) best = seconds;
    }
  }
  return best;
}

TEST(Chooser, IsAsFastAsBruteForceOverAllGridsAndModes) {
  std::map<std::optional<Mode>, int> outcomes;
  for (int seed = 0; seed < seed_count(120); ++seed) {
    Dice dice(seed);
    const RandomJob job = random_job(dice);
    const Estimate chosen = estimate(job.request, job.cluster);
    ++outcomes[chosen.refusal.empty() ? std::optional(chosen.mode) : std::nullopt];
    if (chosen.refusal.empty()) {
      EXPECT_LE(chosen.memory.device_total(), job.cluster.device_memory) << seed;
    }
    if (const std::optional<double> best = seconds_by_brute_force(job)) {
      EXPECT_EQ(chosen.refusal, "") << seed;
      EXPECT_LE(chosen.seconds, *best) << seed;
    }
  }
  EXPECT_EQ(outcomes.size(), 3) << "The jobs must include fast ones, lean ones and refusals.";
}

TEST(Chooser, NeverOverstatesWhatACandidateNeedsAtLeast) {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    Dice dice(seed);
    RandomJob job = random_job(dice);
    job.request.transport.reset();
    job.request.terms.may_stream = true;
    const auto rank = static_cast<int>(dice.between(0, job.cluster.ranks - 1));
    const Chooser chooser(
        job.request, uniform_topology(job.cluster.ranks, job.cluster.ranks_per_node, true, Transport::nccl),
        {}, rank);
    for (const Candidate& candidate : chooser.candidates()) {
      if (candidate.divisor > 256 || !dice.one_in(8)) continue;
      const Needs needs = needs_of(chooser.lower(candidate, rank));
      EXPECT_LE(candidate.least.memory.device_total(), needs.memory.device_total()) << seed;
      EXPECT_LE(candidate.least.memory.host_total(), needs.memory.host_total()) << seed;
      EXPECT_LE(candidate.least.shared_workspace, needs.shared_workspace) << seed;
      EXPECT_LE(candidate.least.largest_array, needs.largest_array) << seed;
    }
  }
}

TEST(Chooser, KeepsAnOverflowOnTheDeviceWhileThereIsRoom) {
  const auto within = [](Bytes budget) {
    return estimate_of({{1024, 1024, 1024}, {r2c}}, {.memory_budget = budget, .grid = Grid{4, 1}},
                       cluster_of(4, 1));
  };
  const Estimate roomy = within(80_GiB);
  EXPECT_EQ(roomy.host_bytes, 0);
  const Estimate tight = within(roomy.memory.device_total() - 1);
  EXPECT_EQ(tight.mode, Mode::fast);
  EXPECT_EQ(tight.host_bytes, 256 * 1024 * 2 * 4);
}

TEST(Chooser, GoesThroughTheHostOnlyWhereNcclLeavesNoRoom) {
  const auto within = [](Bytes budget) {
    return estimate_of({{512, 512, 512}}, {.placement = Placement::in_place, .memory_budget = budget},
                       cluster_of(4, 1));
  };
  EXPECT_EQ(std::pair(within(900_MiB).topology.transport(), within(900_MiB).mode),
            std::pair(Transport::nccl, Mode::lean));
  EXPECT_EQ(std::pair(within(700_MiB).topology.transport(), within(700_MiB).mode),
            std::pair(Transport::mpi, Mode::fast));
}

TEST(WholeAxes, AreNeverCut) {
  for (int seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    const Transform transform = random_transform(dice, dice.between(1, 5), 2000);
    const auto axis = [&] { return static_cast<int>(dice.between(0, std::ssize(transform.shape) - 1)); };
    const Problem problem = request_for(transform, {.whole_axes = {axis(), axis()}}).problem;
    const std::vector<Decomposition> all =
        decompositions(problem, 6, dice.one_in(2) ? std::optional(Grid{3, 2}) : std::nullopt);
    ASSERT_FALSE(all.empty()) << seed;
    for (const Decomposition& each : all) {
      for (const Pencils& pencils : each.stages) {
        for (const int whole : problem.whole_axes)
          EXPECT_TRUE(pencils.p_axis != whole && pencils.q_axis != whole) << seed;
      }
    }
  }
  expect_error<UsageError>("Axis 3 is to stay whole", [] { request_for({{4, 4, 4}}, {.whole_axes = {3}}); });
}

}  // namespace
}  // namespace weft
