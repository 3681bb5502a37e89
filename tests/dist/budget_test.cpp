#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/box.hpp"
#include "core/element.hpp"
#include "dist/job.hpp"
#include "dist/job_size.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/counting_driver.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/values.hpp"
#include "transpose/locality.hpp"

namespace weft {
namespace {

using enum Kind;

Bytes most_of(Bytes mine) { return std::ranges::max(world().gather(mine)); }

Cluster cluster_for(const Limits& limits, int ranks_per_node) {
  static const int on_device = Locality(world(), driver_of(rank_device())).device_mates.size();
  const Transport best = test_transport().value_or(Transport::peer);
  return {world().size(),
          ranks_per_node,
          limits,
          best == Transport::peer && can_use_peers(),
          best == Transport::peer ? Transport::mpi : best,
          64_GiB,
          64_GiB,
          {.ranks_on_device = on_device}};
}

// Compiles no passes, so that many plans can allocate for real in little time.
class IdleDriver final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;

  [[nodiscard]] std::string compiler_identity() const override {
    return "idle " + ForwardingDriver::compiler_identity();
  }
  Binary compile(std::span<const KernelSource> kernels) override {
    return are_copies(kernels) ? ForwardingDriver::compile(kernels) : Binary(1);
  }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override {
    if (are_copies(kernels)) return ForwardingDriver::load(binary, kernels);
    std::vector<std::unique_ptr<Kernel>> idle(kernels.size());
    std::ranges::generate(idle, [] { return std::make_unique<IdleKernel>(); });
    return idle;
  }

 private:
  struct IdleKernel final : Kernel {
    void launch(Stream, Index, std::span<const KernelArgument>) override { ADD_FAILURE() << "It was run."; }
  };

  // The test of peer links needs this one.
  static bool are_copies(std::span<const KernelSource> kernels) {
    return kernels.size() == 1 && kernels.front().name.starts_with("box_copy_4_");
  }
};

struct Trial {
  Transform transform;
  Options options;
  int ranks_per_node;
  bool checks_values;
  Limits limits = limits_of(rank_device());

  [[nodiscard]] Estimate dry_run() const {
    return estimate(request_for(transform, options), cluster_for(limits, ranks_per_node));
  }

  // Compares what the job allocates with its own figures, the dry run's and the budget.
  void expect_as_estimated(Mode mode) const {
    // Never freed, since retired plans outlive the test.
    static auto* const idle = new IdleDriver(driver_of(rank_device()));
    const auto counter = std::make_shared<CountingDriver>(checks_values ? driver_of(rank_device()) : *idle);
    const Device device = with_limits(device_on(counter), limits);
    Plan plan(device, MPI_COMM_WORLD, transform, options);
    SCOPED_TRACE(plan.report());
    const MemoryUse use = plan.memory();
    if (checks_values) expect_right(plan, device, transform, options.placement);
    EXPECT_EQ(counter->device.peak + (checks_values ? 0 : use.arrays) + use.reserve, use.device_total());
    // A rank pins its own shared rings first, and then parts of those that others own and count.
    EXPECT_EQ(counter->pinned.peak + (counter->pins.empty() ? 0 : counter->pins.front()), use.pinned_host);
    EXPECT_LE(use.device_total(), options.memory_budget);

    const Estimate dry = dry_run();
    EXPECT_EQ(plan.mode(), mode);
    EXPECT_EQ(dry.mode, mode);
    EXPECT_EQ(most_of(use.device_total()), dry.memory.device_total());
    EXPECT_EQ(most_of(use.host_total()), dry.host_bytes);
  }

  // What needs less than the candidate before it.
  struct Savings {
    bool less_scratch;
    bool lean;
  };

  Savings try_each_mode(Dice& dice) {
    const DeclaredNodes nodes(ranks_per_node);
    // With these left open, another grid or transport could stand in for a leaner mode.
    options.grid = dry_run().grid;
    options.transport = options.transport.value_or(can_use_peers() ? Transport::peer : Transport::mpi);
    const auto needs_within = [&](Bytes budget, std::optional<Mode> mode = {}) {
      Trial asked = *this;
      asked.options.memory_budget = budget;
      asked.options.mode = mode;
      return asked.dry_run().memory.device_total();
    };
    // A refusal's figure may exceed the least by 2% of the shortage. The reserves of a GPU and of NCCL would
    // make that more than all that these small jobs can save.
    const Bytes too_little = dry_run().memory.reserve + 1;
    const Bytes least = needs_within(too_little);
    const Bytes least_fast = needs_within(too_little, Mode::fast);
    const Bytes fast = needs_within(64_GiB);
    EXPECT_LE(least, least_fast);
    options.memory_budget = fast;
    expect_as_estimated(Mode::fast);
    if (least_fast < fast) {
      options.memory_budget = dice.between(least_fast, fast - 1);
      expect_as_estimated(Mode::fast);
    }
    if (least < least_fast) {
      options.memory_budget = dice.between(least, least_fast - 1);
      expect_as_estimated(Mode::lean);
    }

    options.residence = Residence::host;
    options.transport.reset();
    const Bytes in_lines = needs_within(driver_reserve(limits) + 1);
    const Bytes in_one_piece = needs_within(64_GiB);
    options.memory_budget = in_lines + (in_one_piece - in_lines) / dice.between(3, 20);
    expect_as_estimated(Mode::streamed);
    return {least_fast < fast, least < least_fast};
  }
};

Trial random_trial(Dice& dice, Index points) {
  Trial trial{checked(random_transform(dice, dice.between(2, 3), 1000)),
              {.placement = random_placement(dice),
               .transport = test_transport(),
               .output_like_input = dice.one_in(3)},
              1,
              false};
  const auto side =
      static_cast<Index>(std::pow(points, 1.0 / static_cast<double>(trial.transform.shape.size())));
  for (Index& extent : trial.transform.shape) extent = dice.between(side * 3 / 4, side);
  if (dice.one_in(2)) trial.options.grid = Grid{2, world().size() / 2};
  return trial;
}

TEST(Budget, ThePeakIsTheDryRunsFigure) {
  // A process's first plan over mpi-device tries the link, in memory that a GPU's reserve covers.
  if (test_transport() == Transport::mpi_device)
    Plan(rank_device(), MPI_COMM_WORLD, {{8, 8}}, {.transport = test_transport()}).close();
  int less_scratch = 0;
  int lean = 0;
  const int seeds = seed_count(16);
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Trial trial = random_trial(dice, 4'000'000);
    trial.ranks_per_node = static_cast<int>(dice.between(1, 4));
    // As under NVIDIA's OpenCL, where some of these lines need scratch.
    if (seed % 2 == 0) trial.limits.shared_bytes = std::min(trial.limits.shared_bytes, 48_KiB);
    const Trial::Savings savings = trial.try_each_mode(dice);
    less_scratch += savings.less_scratch ? 1 : 0;
    lean += savings.lean ? 1 : 0;
  }
  EXPECT_GT(less_scratch, 0);
  EXPECT_GT(lean, seeds / 2);
}

TEST(Budget, AllThreeModesGiveTheSameValues) {
  for (int seed = 1; seed <= seed_count(16) / 8; ++seed) {
    Dice dice(seed);
    Trial trial = random_trial(dice, 150'000);
    trial.checks_values = true;
    // Given its input to overwrite, the fast mode may need no workspace at all.
    if (trial.options.placement == Placement::overwrite_input)
      trial.options.placement = Placement::out_of_place;
    EXPECT_TRUE(trial.try_each_mode(dice).lean) << seed;
  }
}

TEST(Budget, RoundsMixPeersAndMessages) {
  const DeclaredNodes nodes(2);
  const Transform transform{{36, 20}, {r2c}};
  Plan plan(rank_device(), MPI_COMM_WORLD, transform,
            {.placement = Placement::in_place, .mode = Mode::lean, .transport = test_transport()});
  expect_right(plan, rank_device(), transform, Placement::in_place);
}

TEST(Budget, TheCallersBricksGoInRoundsToo) {
  const Transform transform{{64, 60, 44}};
  const Box brick = slice(slice(whole(transform.shape), 0, world().rank() / 2, 2), 2, world().rank() % 2, 2);
  Options options{.placement = Placement::in_place,
                  .grid = Grid{4, 1},
                  .transport = Transport::mpi,
                  .input_box = brick,
                  .output_box = brick};
  const MemoryUse fast = Plan(rank_device(), MPI_COMM_WORLD, transform, options).memory();
  options.memory_budget = fast.device_total() - fast.workspace / 2;
  Plan plan(rank_device(), MPI_COMM_WORLD, transform, options);
  EXPECT_EQ(plan.mode(), Mode::lean);
  expect_right(plan, rank_device(), transform, Placement::in_place);
}

TEST(Budget, ARefusalAllocatesNothingAndSaysWhereTheJobFits) {
  const auto counter = std::make_shared<CountingDriver>(driver_of(rank_device()));
  const Options options{
      .placement = Placement::in_place, .memory_budget = 100_MiB, .transport = Transport::mpi};
  const Transform transform{{512, 512, 256}};
  const int enough = fewest_ranks(request_for(transform, options),
                                  {1, 4, limits_of(rank_device()), false, Transport::mpi, 1_GiB, 1_GiB})
                         .value_or(0);
  EXPECT_GE(enough, 6);
  expect_error<MemoryError>(
      fmt::format("the budget is 100 MiB. It fits on {} ranks, or on these 4 with the arrays in host memory.",
                  enough),
      [&] { Plan(device_on(counter), MPI_COMM_WORLD, transform, options); });
  expect_error<MemoryError>("on a rank's host (arrays 256 MiB", [&] {
    Plan(device_on(counter), MPI_COMM_WORLD, transform,
         {.residence = Residence::host, .host_budget = 200_MiB});
  });
  EXPECT_EQ(counter->device.peak + counter->pinned.peak, 0);
}

TEST(Budget, ALoneRanksRefusalLeavesRoomForTheTransportOfMoreRanks) {
  struct LikeCuda final : ForwardingDriver {
    using ForwardingDriver::ForwardingDriver;
    [[nodiscard]] bool has_pointers() const override { return true; }
  };
  const Device device = device_on(std::make_shared<LikeCuda>(driver_of(rank_device())));
  const Transform transform{{1024, 1024, 512}};
  Options options{.placement = Placement::in_place, .memory_budget = 1_GiB, .host_budget = 1_GiB};
  const auto fewest_with = [&](Transport transport) {
    return fewest_ranks(request_for(transform, options),
                        {1, 1, limits_of(device), false, transport, 1_GiB, 1_GiB})
        .value_or(0);
  };
  ASSERT_GT(fewest_with(Transport::nccl), fewest_with(Transport::mpi));
  const auto expect_advice = [&](Transport transport) {
    expect_error<MemoryError>(fmt::format("It fits on {} ranks", fewest_with(transport)),
                              [&] { Plan(device, MPI_COMM_SELF, transform, options); });
  };
  expect_advice(Transport::nccl);
  options.transport = Transport::mpi;
  expect_advice(Transport::mpi);
}

TEST(Budget, PlansTakeTurnsInOneWorkspace) {
  const auto counter = std::make_shared<CountingDriver>(driver_of(rank_device()));
  const Device device = device_on(counter);
  const Transform transform{{16, 16, 16}};
  const Workspace workspace(device, 5_MiB);
  Options options{.workspace = workspace, .grid = Grid{2, 2}, .transport = test_transport()};
  Plan fast(device, MPI_COMM_WORLD, transform, options);
  options.mode = Mode::lean;
  Plan lean(device, MPI_COMM_WORLD, transform, options);
  EXPECT_EQ(counter->device.now, 5_MiB + fast.memory().tables + lean.memory().tables);
  for (Plan* plan : {&fast, &lean, &fast, &lean})
    expect_right(*plan, device, transform, Placement::out_of_place);
  // A peer that is ahead must not store into it for the next call, while the other plan is using it.
  EXPECT_EQ(detail::Job::of(fast).graph().cleared_at_end, 0);

  options.workspace = Workspace(device, 100);
  expect_error<MemoryError>("the one given has 100",
                            [&] { Plan(device, MPI_COMM_WORLD, transform, options); });
}

TEST(Budget, TuningKeepsItBesideArraysThatExist) {
  Options options{.arrays_allocated = true, .grid = Grid{2, 2}, .transport = Transport::mpi};
  options.memory_budget =
      Plan(rank_device(), MPI_COMM_WORLD, {{16, 16, 16}}, options).memory().device_total();
  options.tune = true;
  EXPECT_NE(Plan(rank_device(), MPI_COMM_WORLD, {{16, 16, 16}}, options).report().find("tuning: none"),
            std::string::npos);
}

TEST(Budget, RedistributionGoesInRoundsToo) {
  const Shape shape{140, 136, 33};
  const Box source_box = slice(whole(shape), 0, world().rank(), world().size());
  const Box target_box = slice(whole(shape), 2, world().rank(), world().size());
  const auto make = [&](std::optional<Bytes> budget) {
    return Redistribute(rank_device(), MPI_COMM_WORLD, {shape, f32, source_box, target_box},
                        {.memory_budget = budget, .transport = Transport::mpi});
  };
  const MemoryUse fast = make({}).memory();
  Redistribute move = make(fast.device_total() - fast.workspace / 2);
  EXPECT_EQ(move.mode(), Mode::lean);
  const Values all = random_values(product(shape), f32, 1);
  AnyArray source(rank_device(), f32, source_box.size());
  Array<float> target(rank_device(), target_box);
  source.upload_bytes(encode(values_in(all, shape, source_box), f32));
  move.run(source, target);
  const std::vector<float> got = target.download();
  EXPECT_TRUE(decode(std::as_bytes(std::span(got)), f32) == values_in(all, shape, target_box));
}

}  // namespace
}  // namespace weft
