#include <weftfft/plan.hpp>

#include "device/device_state.hpp"
#include "dist/rank_device.hpp"
#include "tests/device/scratch.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using testing::ElementsAre;

TEST(Launch, TasksThatMpiDidNotJoinGetPlansOnlyOnCommSelf) {
  const Communicator world(MPI_COMM_WORLD);
  const ScratchVariable tasks("OMPI_COMM_WORLD_SIZE", "2");
  const Device device = device_for_rank(MPI_COMM_SELF, Backend::opencl);
  EXPECT_EQ(Plan(device, MPI_COMM_SELF, {{12}}).input_box().size(), 12);
  if (world.size() > 1) {
    EXPECT_NO_THROW(device_for_rank(MPI_COMM_WORLD, Backend::opencl));
  } else {
    expect_error<UsageError>("started 2 tasks", [&] { device_for_rank(MPI_COMM_WORLD); });
    expect_error<UsageError>("started 2 tasks", [&] { Plan(device, MPI_COMM_WORLD, {{12}}); });
  }
}

std::vector<int> chosen(const std::vector<std::optional<int>>& local_ranks, int devices) {
  std::vector<int> all(local_ranks.size());
  for (int rank = 0; rank < std::ssize(all); ++rank) all[rank] = choose_device(local_ranks, rank, devices);
  return all;
}

TEST(ChooseDevice, KeepsCommunicatorsApart) {
  EXPECT_THAT(chosen({0, 1}, 4), ElementsAre(0, 1));
  EXPECT_THAT(chosen({2, 3}, 4), ElementsAre(2, 3));
  EXPECT_THAT(chosen({1, 3}, 4), ElementsAre(1, 3));
  EXPECT_THAT(chosen({0, 1, 2, 3, 4}, 2), ElementsAre(0, 1, 0, 1, 0));
  EXPECT_THAT(chosen({2, 3}, 1), ElementsAre(0, 0)) << "each is bound to its own";
}

TEST(ChooseDevice, LeavesNoGpuIdleWhileRanksShareAnother) {
  EXPECT_THAT(chosen({0, 2, 4, 6}, 4), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(chosen({3, 7}, 4), ElementsAre(3, 0));
  EXPECT_THAT(chosen({0, 0, 0}, 4), ElementsAre(0, 1, 2)) << "a number that all ranks have inherited";
  EXPECT_THAT(chosen({2, std::nullopt, 3}, 4), ElementsAre(0, 1, 2));
}

TEST(DeviceForRank, GivesCommunicatorsOfOneNodeDifferentDevices) {
  const Communicator world(MPI_COMM_WORLD);
  ASSERT_GE(std::ssize(usable_devices(Backend::opencl)), world.size()) << "CTest has PoCL show two devices.";
  const Communicator alone = world.split(world.rank());
  EXPECT_EQ(device_for_rank(alone.handle(), Backend::opencl).info().index, world.rank());
}

TEST(DeviceForRank, RefusesDifferentKindsOnAllRanks) {
  const Communicator world(MPI_COMM_WORLD);
  const DeviceInfo cuda{.backend = Backend::cuda, .is_gpu = true};
  const DeviceInfo opencl{.backend = Backend::opencl, .is_gpu = true};
  const DeviceInfo cpu{.backend = Backend::opencl};
  for (const DeviceInfo& same : {cuda, opencl, cpu}) EXPECT_NO_THROW(require_same_kind(world, same, {}));
  if (world.size() == 1) return;

  const auto expect_refusal = [&](const DeviceInfo& first, const DeviceInfo& others,
                                  std::optional<Backend> wanted, const std::string& words) {
    expect_error<UsageError>(words,
                             [&] { require_same_kind(world, world.rank() == 0 ? first : others, wanted); });
  };
  expect_refusal(cuda, cpu, {}, "On rank 1: All ranks must have the same kind of device.");
  expect_refusal(cuda, cpu, {}, "on a CPU, and rank 0 on a CUDA GPU. " + list_backends().front().problem);
  expect_refusal(cuda, opencl, Backend::opencl, "It asked for the back end opencl.");
  expect_refusal(cpu, opencl, {}, "and rank 1 on an OpenCL GPU. OpenCL finds no GPU there.");
}

}  // namespace
}  // namespace weft
