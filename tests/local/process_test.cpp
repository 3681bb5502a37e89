#include <gmock/gmock.h>

#include <weftfft/local_plan.hpp>

#include "core/process_memory.hpp"
#include "tests/device/scratch.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forked_child.hpp"
#include "tests/support/lowered_limit.hpp"
#include "tests/support/test_device.hpp"

// Plans in a process that forks, or that has a ulimit.
namespace weft {
namespace {

using Complex = std::complex<float>;

TEST(Fork, TheChildIsRefusedAndLeavesTheParentsObjectsAlone) {
  std::optional<Device> device(std::in_place, test_backend());
  std::optional<LocalPlan> plan(std::in_place, *device, Transform{{8}});
  std::optional<Array<Complex>> input(std::in_place, *device, 8);
  std::optional<Array<Complex>> output(std::in_place, *device, 8);
  std::unique_ptr<Buffer> pinned = driver_of(*device).allocate_pinned(64);
  const std::vector<Complex> impulse{3, 0, 0, 0, 0, 0, 0, 0};
  input->upload(impulse);
  // Some of these are still queued at the fork, and the child's destructor must not wait for them.
  for (int call = 0; call < 200; ++call) plan->forward(*input, *output);

  expect_in_child([&] {
    const std::vector<std::function<void()>> calls{
        [&] { plan->forward(*input, *output); }, [&] { plan->synchronize(); },
        [&] { input->upload(impulse); },         [&] { std::ignore = output->download(); },
        [&] { device->synchronize(); },          [&] { Array<float>(*device, 4); },
        [&] { Workspace(*device, 64); },         [&] { LocalPlan(*device, {{4}}); },
        [] { Device{test_backend()}; }};
    for (const auto& call : calls) {
      expect_error<DeviceError>("fork()", call);
      expect_error<DeviceError>("`spawn`", call);
    }
    for (const BackendStatus& status : list_backends())
      EXPECT_THAT(status.problem, testing::HasSubstr("fork"));
    pinned.reset();
    plan.reset();
    input.reset();
    output.reset();
    device.reset();
  });

  plan->forward(*input, *output);
  EXPECT_THAT(output->download(), testing::Each(Complex(3)));
}

TEST(Ulimit, LowersTheAllowanceAndIsNamed) {
  EXPECT_EQ(host_allowance(1_MiB).bytes, 1_MiB);
  for (const auto& [resource, command] : {std::pair(RLIMIT_AS, "ulimit -v"), {RLIMIT_DATA, "ulimit -d"}}) {
    const LoweredLimit limit(resource, 1_GiB);
    const HostAllowance allowance = host_allowance(100_GiB);
    EXPECT_NEAR(allowance.bytes, 768_MiB, 8_MiB);
    EXPECT_THAT(allowance.advice, testing::HasSubstr(command));
    EXPECT_EQ(host_allowance(1_MiB).advice, "");
  }
}

TEST(Ulimit, RefusesOnlyWhatDoesNotFit) {
  const Device& device = test_device();
  expect_right({{8}});
  for (const auto& [resource, command] : {std::pair(RLIMIT_AS, "ulimit -v"), {RLIMIT_DATA, "ulimit -d"}}) {
    const LoweredLimit limit(resource, 512_MiB);
    expect_error<MemoryError>(command,
                              [&] { LocalPlan(device, {{256, 512, 512}}, {.residence = Residence::host}); });
    expect_right({{8}});
    if (device.info().is_gpu) continue;
    expect_error<MemoryError>(command, [&] { LocalPlan(device, {{128, 512, 512}}); });
    expect_error<MemoryError>(command, [&] { Array<float>(device, 600_MiB / 4); });
  }
}

TEST(Ulimit, ThatLeavesNoRoomForTheCompilerIsNamed) {
  const Device& device = test_device();
  const ScratchVariable no_cache("WEFTFFT_CACHE_DIR", "");
  const LoweredLimit limit(RLIMIT_AS, 200_MiB);
  expect_error<MemoryError>("Compiling kernels needs 384 MiB on the host. `ulimit -v`",
                            [&] { LocalPlan(device, {{8}}); });
}

}  // namespace
}  // namespace weft
