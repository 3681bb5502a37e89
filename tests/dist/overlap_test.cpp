// How much of a call's passes its exchanges hide, and how few bytes they send, by the graphs alone.
#include <gtest/gtest.h>

#include "dist/cost.hpp"
#include "dist/wire_bits.hpp"
#include "tests/dist/paper_job.hpp"

namespace weft {
namespace {

using enum Kind;

const Limits kLargeGpu{.shared_bytes = 227_KiB};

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

TEST(Overlap, LeavesOnlyTheFirstAndTheLastChunkOfSlabs) {
  for (const Topology& topology :
       {alone(4, Transport::mpi), alone(4, Transport::nccl), alone(4, Transport::mpi_device),
        uniform_topology(4, 2, true, Transport::nccl)}) {
    Problem problem{checked({{1024, 1024, 1024}})};
    SCOPED_TRACE(describe(topology));
    const Graph exact = roomy_graph(problem, topology, {4, 1});
    EXPECT_EQ(exact.memory.workspace, 2_GiB);
    // The inverse's last pass writes the array that is being sent. So does the forward's where peers must
    // receive in the workspace.
    EXPECT_LT(exposed_passes(exact, Direction::forward), topology.has_peer_groups() ? 1.2 : 0.35)
        << describe(exact);
    EXPECT_LT(exposed_passes(exact, Direction::inverse), 1.3) << describe(exact);

    const Graph doubled = roomy_graph(problem, topology, {4, 1}, true);
    problem.tolerance = 1e-3;
    const Graph packed = roomy_graph(problem, topology, {4, 1}, true);
    for (const Direction direction : kDirections) {
      EXPECT_LT(exposed_passes(doubled, direction), 0.4) << describe(doubled);
      EXPECT_LT(exposed_passes(packed, direction), 0.4) << describe(packed);
    }
    EXPECT_LT(packed.memory.workspace, 2_GiB * 11 / 10);
  }
}

TEST(Overlap, TheExchangeWithinNodesRunsDuringTheOneBetweenThem) {
  const Graph graph =
      roomy_graph({checked({{2048, 2048, 2048}})}, uniform_topology(16, 4, true, Transport::nccl), {4, 4});
  EXPECT_LT(exposed_passes(graph, Direction::forward), 0.35) << describe(graph);
  EXPECT_LT(exposed_passes(graph, Direction::inverse), 1.3) << describe(graph);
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
