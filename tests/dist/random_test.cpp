#include <gtest/gtest.h>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "device/device_state.hpp"
#include "dist/cost.hpp"
#include "dist/job.hpp"
#include "dist/tuning.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/test_device.hpp"
#include "tests/support/values.hpp"

// Seeded cases on sub-communicators of every size up to the job's, with declared nodes that mix the
// transports.
namespace weft {
namespace {

class RandomJob : public testing::TestWithParam<int> {
 protected:
  RandomJob()
      : dice_(GetParam()),
        ranks_(world().size() - GetParam() % world().size()),
        team_(world().split(world().rank() < ranks_ ? 0 : 1)),
        nodes_(dice_.one_in(2) ? world().size() : dice_.between(1, 3)),
        transport_(dice_.one_in(4) && !test_transport() ? Transport::mpi : test_transport()) {}

  [[nodiscard]] bool takes_part() const { return world().rank() < ranks_; }

  // Small chunks, and at times blocks so small that lines are long.
  Device random_device() {
    Limits limits = limits_of(device_);
    limits.least_chunk = dice_.one_in(4) ? 16_MiB : 512;
    if (dice_.one_in(4)) limits.shared_bytes = 1_KiB;
    if (GetParam() % 2 == 1 && can_fuse(rank_device())) limits.fusion_bytes = 2_KiB;
    return with_limits(rank_device(), limits);
  }

  /// Opening it is collective, so that comes before any rank leaves.
  Device device_ = rank_device();
  Dice dice_;
  int ranks_;
  Communicator team_;
  DeclaredNodes nodes_;
  std::optional<Transport> transport_;
};

TEST_P(RandomJob, TransformsAsOneRankWould) {
  if (!takes_part()) return;
  Transform transform = checked(random_transform(dice_, dice_.one_in(2) ? 3 : dice_.between(1, 4), 12000));
  if (GetParam() % 4 == 1) transform = checked(with_random_modes(dice_, transform));
  Options options{.placement = random_placement(dice_), .transport = transport_};
  if (GetParam() % 3 == 1)
    options.tolerance = std::pow(10, -dice_.between(2, is_double(transform.element) ? 12 : 5));
  const std::vector<Index> sides = divisors(ranks_);
  const auto q = static_cast<int>(sides[dice_.between(0, std::ssize(sides) - 1)]);
  if (!dice_.one_in(4)) options.grid = Grid{ranks_ / q, q};
  if (dice_.one_in(4)) options.input_box = random_tiling(dice_, transform.shape, ranks_)[team_.rank()];
  if (dice_.one_in(4))
    options.output_box = random_tiling(dice_, output_shape(transform), ranks_)[team_.rank()];
  options.output_like_input = dice_.one_in(4) && !options.input_box && !options.output_box;
  // The seeds after the first 16 take the modes in turn.
  if (GetParam() >= 16) options.mode = static_cast<Mode>((GetParam() + 1) % 3);
  if (options.mode == Mode::streamed) {
    options.residence = Residence::host;
    options.transport.reset();
  }

  const Device device = random_device();
  Plan plan(device, team_.handle(), transform, options);
  EXPECT_EQ(plan.input_box(), options.input_box.value_or(plan.input_box()));
  EXPECT_EQ(plan.output_box(), options.output_box.value_or(plan.output_box()));
  expect_right(plan, device, transform, options.placement, options.tolerance);
}

TEST_P(RandomJob, RedistributesToAnyBoxes) {
  if (!takes_part()) return;
  const Transform array = random_transform(dice_, dice_.between(1, 5), 12000);
  const Box source_box = random_tiling(dice_, array.shape, ranks_)[team_.rank()];
  Box target_box = random_tiling(dice_, array.shape, ranks_)[team_.rank()];
  const Index halo = dice_.between(0, 2);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    target_box.start[axis] -= halo;
    target_box.shape[axis] += 2 * halo;
  }
  target_box = intersection(target_box, whole(array.shape));

  const Device device = random_device();
  Redistribute move(device, team_.handle(), {array.shape, array.element, source_box, target_box},
                    {.transport = transport_});
  AnyArray source(device, array.element, source_box.size());
  AnyArray target(device, array.element, target_box.size());
  for (const int seed : {1, 2}) {
    const Values all = random_values(product(array.shape), array.element, seed);
    source.upload_bytes(encode(values_in(all, array.shape, source_box), array.element));
    move.run(source, target);
    std::vector<std::byte> got(target_box.size() * bytes_of(array.element));
    target.download_bytes(got);
    EXPECT_TRUE(got == encode(values_in(all, array.shape, target_box), array.element)) << move.report();
  }
}

// The forward's peers fetch their segments, and the inverse's are given them.
TEST(OverlappingChunks, AreRightInOneShareOverEveryLink) {
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 64;
  const Device device = with_limits(rank_device(), limits);
  const Communicator& ranks = world();
  for (const int per_node : {1, 3, ranks.size()}) {
    const DeclaredNodes nodes(per_node);
    const Transform transform{{67, 43, 6}, {per_node == 3 ? Kind::c2c : Kind::r2c}};
    for (const Placement placement : {Placement::out_of_place, Placement::in_place}) {
      Request request = request_for(
          transform, {.placement = placement, .grid = Grid{ranks.size(), 1}, .transport = test_transport()});
      request.decomposition = fmt::format("{}x1 (0,-) (1,-), with copies between peers", ranks.size());
      const detail::JobHandle job = start_job(device, MPI_COMM_WORLD, ranks, request);
      SCOPED_TRACE(job->report());
      const Graph& graph = job->graph();
      EXPECT_EQ(graph.resources.workspace[1], 0);
      EXPECT_GT(graph.exchanges.front().chunks.by_columns, 1);
      EXPECT_EQ(graph.exchanges.front().is_fetched, graph.exchanges.front().has_direct_segments);
      EXPECT_TRUE(std::ranges::none_of(graph.exchanges, &Exchange::stores));
      for (int call = 0; call < 2; ++call) expect_right(*job, device, transform, placement);
    }
  }
}

TEST(ManyNodes, CopyToTheirFewPeers) {
  if (!can_use_peers() || test_transport().value_or(Transport::peer) != Transport::peer)
    GTEST_SKIP() << "No peers.";
  const DeclaredNodes nodes(3);
  const Transform transform{{16, 16, 6}};
  for (const Placement placement : {Placement::out_of_place, Placement::in_place}) {
    Plan plan(rank_device(), MPI_COMM_WORLD, transform,
              {.placement = placement, .grid = Grid{world().size(), 1}, .output_like_input = true});
    EXPECT_NE(plan.report().find("copied to peers"), std::string::npos);
    for (int call = 0; call < 2; ++call) expect_right(plan, rank_device(), transform, placement);
  }
}

bool on_some_rank(bool mine) { return !world().all(!mine); }

bool has_overflow(const Plan& plan, bool on_host) {
  return std::ranges::any_of(
      detail::Job::of(plan).graph().resources.overflows,
      [&](const Overflow& overflow) { return overflow.bytes > 0 && overflow.is_on_host == on_host; });
}

bool cuts_a_message(const Plan& plan) {
  return std::ranges::any_of(detail::Job::of(plan).graph().exchanges, [](const Exchange& exchange) {
    return std::ranges::any_of(exchange.sends, [&](const Segment& segment) {
      return segment.peer != exchange.rank && segment.split_offsets.back() > 0;
    });
  });
}

// In each case some stage's box is larger than the target array. In the last, some targets are empty, and the
// share is a multiple of the alignment, so that rounding it up makes no room.
TEST(Overflows, GoToTheHostOnlyWhereTheDeviceHasNoRoom) {
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 4_KiB;
  const Device device = with_limits(rank_device(), limits);
  const DeclaredNodes nodes(1);
  const int ranks = world().size();
  for (const auto& [transform, grid] :
       {std::pair(Transform{{40, 48, 33}, {Kind::r2c}}, Grid{ranks, 1}),
        {{{45, 39, 35}, {Kind::dct2, Kind::c2c, Kind::c2c}, cf64}, Grid{ranks / 2, 2}},
        {{{3, 3, 126}, {Kind::r2c}}, Grid{ranks / 2, 2}}}) {
    Options options{.mode = Mode::fast, .grid = grid, .transport = test_transport()};
    const Bytes share = largest_share(
        {checked(transform)},
        rank_decompositions({checked(transform)}, uniform_topology(ranks, 1, false, Transport::mpi), grid)
            .front());
    EXPECT_FALSE(has_overflow(Plan(device, MPI_COMM_WORLD, transform, options), true));
    options.workspace = Workspace(device, aligned(share));
    Plan plan(device, MPI_COMM_WORLD, transform, options);
    SCOPED_TRACE(plan.report());
    EXPECT_LE(plan.memory().workspace, aligned(share));
    EXPECT_TRUE(on_some_rank(has_overflow(plan, true)));
    EXPECT_TRUE(on_some_rank(cuts_a_message(plan)));
    expect_right(plan, device, transform, Placement::out_of_place);
  }
}

// Peers store into the same buffer meanwhile, and further into it in the other direction.
TEST(Overflows, LieInTheWorkspaceWhereItHasRoom) {
  if (!can_use_peers() || test_transport().value_or(Transport::peer) != Transport::peer)
    GTEST_SKIP() << "No peers.";
  const int ranks = world().size();
  const Transform transform{{ranks + 1, 8 * ranks, 2048}, {Kind::c2c}, cf64};
  Plan plan(rank_device(), MPI_COMM_WORLD, transform, {.grid = Grid{ranks, 1}});
  EXPECT_TRUE(on_some_rank(has_overflow(plan, false)));
  EXPECT_EQ(plan.memory().pinned_host, 0);
  expect_right(plan, rank_device(), transform, Placement::out_of_place);
}

// In each case the one pass of some stage cannot work in place. With peers it takes two copies.
TEST(Copy, StandsInForASecondWorkspace) {
  const Device& device = rank_device();
  const Transform transform{{94, 40}, {Kind::r2c, Kind::c2c}};
  for (const int per_node : {1, 3}) {
    const DeclaredNodes nodes(per_node);
    Plan plan(
        device, MPI_COMM_WORLD, transform,
        {.placement = Placement::in_place, .transport = test_transport(), .output_like_input = per_node > 1});
    EXPECT_EQ(plan.report().find("copy (") != std::string::npos,
              per_node == 1 || plan.transport() == Transport::peer)
        << plan.report();
    EXPECT_EQ(plan.report().find("second workspace"), std::string::npos);
    expect_right(plan, device, transform, Placement::in_place);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomJob, testing::Range(0, seed_count(19)));

}  // namespace
}  // namespace weft
