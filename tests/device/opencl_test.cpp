#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "device/device_state.hpp"
#include "device/opencl/driver.hpp"
#include "tests/support/expect_error.hpp"

// A caller who brings a context, queues and buffers of their own.
namespace weft::opencl {
namespace {

using namespace std::chrono_literals;

class OpenClCaller : public testing::Test {
 protected:
  [[nodiscard]] OwnedQueue make_queue(cl_command_queue_properties properties) const {
    return OwnedQueue(
        create("make a queue", clCreateCommandQueue, callers.context(), callers.device(), properties));
  }

  [[nodiscard]] OwnedMemory make_buffer(std::size_t bytes) const {
    return OwnedMemory(
        create("make a buffer", clCreateBuffer, callers.context(), CL_MEM_READ_WRITE, bytes, nullptr));
  }

  const OpenClDriver callers{find_devices().front()};
  // The device keeps the queue alive.
  const Device device = Device::from_opencl_queue(make_queue(0).get());
  Driver& driver = driver_of(device);
};

TEST_F(OpenClCaller, GetsTheDeviceOfTheQueue) {
  const Device plain(Backend::opencl);
  EXPECT_EQ(device.info().name, plain.info().name);
  EXPECT_EQ(device.info().index, 0);
  EXPECT_EQ(driver.identity(), driver_of(plain).identity());
  Array<float> array(device, 1);
  array.upload(std::vector<float>{3});
  EXPECT_THAT(array.download(Stream::opencl(make_queue(0).get())), testing::ElementsAre(3));
}

TEST_F(OpenClCaller, CannotMixContexts) {
  const Device plain(Backend::opencl);
  const Array<float> foreign(plain, 4);
  expect_error<UsageError>("another OpenCL context", [&] { driver.check_stream(plain.stream()); });
  expect_error<UsageError>("another OpenCL context",
                           [&] { std::ignore = driver.locate(address_of(foreign), 16); });
}

TEST_F(OpenClCaller, NeedsAnInOrderQueue) {
  expect_error<UsageError>("null", [] { Device::from_opencl_queue(nullptr); });
  expect_error<UsageError>("null", [&] { driver.check_stream(Stream::opencl(nullptr)); });
  const OwnedQueue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  expect_error<UsageError>("in-order", [&] { Device::from_opencl_queue(unordered.get()); });
  expect_error<UsageError>("in-order", [&] { driver.check_stream(Stream::opencl(unordered.get())); });
}

TEST_F(OpenClCaller, NeedsAProfilingQueueForTiming) {
  expect_error<UsageError>("CL_QUEUE_PROFILING_ENABLE", [&] { driver.make_event(Timing::on)->record({}); });
}

TEST_F(OpenClCaller, HasSubBuffersTracedToTheirParent) {
  const OwnedMemory parent = make_buffer(16_KiB);
  const cl_buffer_region part{.origin = 4_KiB, .size = 1_KiB};
  const OwnedMemory child(create("make a sub-buffer", clCreateSubBuffer, parent.get(), CL_MEM_READ_WRITE,
                                 CL_BUFFER_CREATE_TYPE_REGION, &part));
  const Region region = driver.locate({child.get(), 24}, 1000);
  EXPECT_EQ(region.allocation, parent.get());
  EXPECT_EQ(region.start, 4_KiB + 24);
  expect_error<UsageError>("runs past", [&] { std::ignore = driver.locate({child.get(), 24}, 1001); });
  expect_error<UsageError>("runs past", [&] { std::ignore = driver.locate({child.get(), -8}, 8); });
}

TEST_F(OpenClCaller, SeesItsArraysCountedAgainstTheFreeMemory) {
  const Bytes before = device.free_memory();
  {
    const Array<float> array(device, 1000);
    EXPECT_EQ(device.free_memory(), before - 4000);
  }
  EXPECT_EQ(device.free_memory(), before);
}

TEST_F(OpenClCaller, CanBoundTheWaitForAQueueThatAnotherHolds) {
  const OwnedQueue stalled = make_queue(0);
  const OwnedEvent gate(create("make an event", clCreateUserEvent, callers.context()));
  cl_event closed = gate.get();
  check(clEnqueueBarrierWithWaitList(stalled.get(), 1, &closed, nullptr), "stall a queue");
  const auto behind_gate = driver.make_event(Timing::off);
  behind_gate->record(Stream::opencl(stalled.get()));
  behind_gate->hold({});

  EXPECT_FALSE(behind_gate->reached());
  expect_error<DeviceError>("did not finish", [&] { device.synchronize(20ms); });
  check(clSetUserEventStatus(gate.get(), CL_COMPLETE), "open the gate");
  device.synchronize(60s);
  EXPECT_TRUE(behind_gate->reached());
}

}  // namespace
}  // namespace weft::opencl
