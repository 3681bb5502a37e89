#include <gtest/gtest.h>

#include "device/device_state.hpp"
#include "tests/device/scratch.hpp"
#include "tests/dist/team.hpp"
#include "tests/local/order_checker.hpp"

// That an exchange's copies through the host wait for the passes around them, and for each other.
namespace weft {
namespace {

// Summed over the ranks.
Index races_of(const Transform& transform, Options options, bool ignores_holds) {
  const ScratchVariable no_cache{"WEFTFFT_CACHE_DIR", ""};
  const auto checker = std::make_shared<OrderChecker>(driver_of(rank_device()));
  if (ignores_holds) checker->ignore_holds();
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 256;
  const Device device = with_limits(device_on(checker), limits);
  options.transport = Transport::mpi;
  Plan plan(device, MPI_COMM_WORLD, transform, options);
  const Index size = plan.capacity_bytes() / 16 + 1;
  std::vector<std::complex<double>> on_host(2 * size);
  Array<std::complex<double>> first(device, size);
  Array<std::complex<double>> second(device, size);
  const bool is_streamed = options.residence == Residence::host;
  const View input = is_streamed ? View::host(on_host.data(), size) : first.view();
  const View other = is_streamed ? View::host(on_host.data() + size, size) : second.view();
  const View output = (options.placement == Placement::in_place ? input : other).as(plan.output_element());
  plan.forward(input.as(plan.input_element()), output);
  plan.inverse(output, input.as(plan.input_element()));
  plan.synchronize();
  Index races = 0;
  for (const Index each : world().gather(checker->races())) races += each;
  return races;
}

TEST(ExchangeOrder, EveryWaitIsThere) {
  for (int seed = 0; seed < seed_count(30); ++seed) {
    Dice dice(seed);
    const auto mode = static_cast<Mode>(seed % 3);
    const Options options{.placement = random_placement(dice),
                          .residence = mode == Mode::streamed ? Residence::host : Residence::device,
                          .mode = mode};
    EXPECT_EQ(races_of(random_transform(dice, dice.between(2, 3), 3000), options, false), 0)
        << "seed " << seed;
  }
}

// The exchange is one chunk, since the checker sees only the start of what a kernel reads.
TEST(ExchangeOrder, WithoutItsWaitsAnExchangeRaces) { EXPECT_GT(races_of({{6, 6}}, {}, true), 0); }

}  // namespace
}  // namespace weft
