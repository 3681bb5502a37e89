#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <weftfft/error.hpp>

#include "device/device_state.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(Backends, EachHasDevicesOrSaysWhyNot) {
  const std::vector<BackendStatus> backends = list_backends();
  ASSERT_EQ(backends.size(), 2);
  for (const BackendStatus& status : backends) {
    EXPECT_NE(status.devices.empty(), status.problem.empty()) << status.problem;
    EXPECT_TRUE(std::ranges::is_partitioned(status.devices, &DeviceInfo::is_gpu));
    for (int index = 0; const DeviceInfo& device : status.devices) {
      EXPECT_EQ(device.backend, status.backend);
      EXPECT_EQ(device.index, index++);
      EXPECT_GT(device.memory, 0);
      EXPECT_NE(device.name, "");
      EXPECT_NE(device.driver, "");
    }
  }
}

TEST(Backends, OpeningOneWithoutDevicesRepeatsItsProblem) {
  const std::vector<BackendStatus> backends = list_backends();
  const auto missing =
      std::ranges::find_if(backends, [](const auto& status) { return status.devices.empty(); });
  if (missing == backends.end()) GTEST_SKIP() << "Every back end has a device here.";
  expect_error<UsageError>(missing->problem, [&] { Device{missing->backend}; });
}

TEST(Backends, OnlyABuildWithoutCudaSaysSo) {
  EXPECT_EQ(list_backends().front().problem.starts_with("This build has no CUDA"), WEFTFFT_WITH_CUDA == 0);
}

TEST(Backends, HaveNames) {
  EXPECT_EQ(parse_name<Backend>("OpenCL"), Backend::opencl);
  EXPECT_EQ(name_of(Backend::cuda), "cuda");
  expect_error<UsageError>("cuda, opencl", [] { parse_name<Backend>("metal"); });
}

TEST(Device, TheDefaultIsTheFirstUsableOne) {
  const std::vector<DeviceInfo> usable = usable_devices(test_backend());
  EXPECT_EQ(test_device().info().name, usable.at(0).name);
  EXPECT_THAT(usable, testing::Each(testing::Field(&DeviceInfo::is_gpu, test_device().info().is_gpu)));
}

TEST(Device, RefusesAnIndexThatIsNotThere) {
  expect_error<UsageError>("device 1000", [] { Device(test_backend(), 1000); });
  expect_error<UsageError>("device -1", [] { Device(test_backend(), -1); });
}

TEST(Device, IsOpenedOnce) { EXPECT_EQ(&driver_of(test_device()), &driver_of(Device(test_backend()))); }

TEST(Device, OtherLimitsLeaveTheOriginalAlone) {
  const Device small = with_limits(test_device(), {.shared_bytes = 64});
  EXPECT_EQ(limits_of(small).shared_bytes, 64);
  EXPECT_GE(limits_of(test_device()).shared_bytes, 16_KiB);
}

TEST(Device, AnIdleDeviceSynchronizes) {
  EXPECT_NO_THROW(test_device().synchronize());
  EXPECT_NO_THROW(test_device().synchronize(60s));
}

class MockEvent : public Event {
 public:
  MOCK_METHOD(void, record, (Stream), (override));
  MOCK_METHOD(void, hold, (Stream), (override));
  MOCK_METHOD(bool, reached, (), (override));
  MOCK_METHOD(void, wait, (), (override));
  MOCK_METHOD(double, seconds_since, (const Event&), (const, override));
};

TEST(WaitFor, GivesUpWhenTheTimeIsUp) {
  testing::StrictMock<MockEvent> event;
  EXPECT_CALL(event, reached()).WillRepeatedly(testing::Return(false));
  const auto start = std::chrono::steady_clock::now();
  expect_error<DeviceError>("within 0.02 s", [&] { wait_for(event, 20ms); });
  EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms);
}

TEST(WaitFor, EndsWhenTheEventIsReached) {
  testing::StrictMock<MockEvent> event;
  EXPECT_CALL(event, reached()).WillOnce(testing::Return(false)).WillOnce(testing::Return(true));
  wait_for(event, 60s);
}

}  // namespace
}  // namespace weft
