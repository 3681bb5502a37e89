#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <thread>
#include <weftfft/error.hpp>

#include "device/cuda/driver.hpp"
#include "device/device_state.hpp"
#include "tests/support/expect_error.hpp"

// A caller who brings streams and memory of their own.
namespace weft::cuda {
namespace {

struct CallersApi {
  SharedLibrary library = api().library;
  WEFT_IMPORT(library, cuMemAllocManaged);
  WEFT_IMPORT(library, cuMemAllocAsync);
  WEFT_IMPORT(library, cuMemAddressReserve);
  WEFT_IMPORT(library, cuMemAddressFree);
  WEFT_IMPORT(library, cuMemCreate);
  WEFT_IMPORT(library, cuMemRelease);
  WEFT_IMPORT(library, cuMemMap);
  WEFT_IMPORT(library, cuMemUnmap);
};

CUcontext current() {
  CUcontext found = nullptr;
  check(api().cuCtxGetCurrent(&found), "name the current context");
  return found;
}

class CudaCaller : public testing::Test {
 protected:
  void SetUp() override {
    const BackendStatus status = list_backends().front();
    if (status.devices.empty()) GTEST_SKIP() << status.problem;
    device_ = std::make_unique<Device>(Backend::cuda);
    callers_ = std::make_unique<CudaDriver>(find_gpus().front());
  }

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const CudaDriver& callers() const { return *callers_; }

  void expect_located(CUdeviceptr pointer, Bytes bytes) const {
    const Region region = driver_of(device()).locate({std::bit_cast<void*>(pointer), 16}, bytes - 16);
    EXPECT_EQ(region.allocation, nullptr);
    EXPECT_EQ(region.start, pointer + 16);
  }

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<CudaDriver> callers_;
};

TEST_F(CudaCaller, KeepsItsCurrentContext) {
  Array<float>(device(), 1).upload(std::vector<float>{1});
  EXPECT_EQ(current(), nullptr);
  driver_of(device()).while_current([&] { EXPECT_EQ(current(), callers().context()); });
  EXPECT_EQ(current(), nullptr);
}

TEST_F(CudaCaller, WithNoContextCanBeLeftInOurs) {
  std::thread([&] {
    driver_of(Device(Backend::cuda)).stay_current();
    EXPECT_EQ(current(), callers().context());
  }).join();
}

TEST_F(CudaCaller, MayUseItsOwnStreamAndTheDefaultOne) {
  Array<float> array(device(), 1);
  array.upload(std::vector<float>{3}, 0, Stream::cuda(callers().stream_of({})));
  EXPECT_THAT(array.download(Stream::cuda(nullptr)), testing::ElementsAre(3));
}

TEST_F(CudaCaller, CannotPassHostMemory) {
  Driver& driver = driver_of(device());
  std::array<float, 4> plain{};
  const auto pinned = driver.allocate_pinned(16);
  expect_error<UsageError>("host pointer", [&] { std::ignore = driver.locate({plain.data(), 0}, 16); });
  expect_error<UsageError>("host pointer", [&] { std::ignore = driver.locate({pinned->data(), 0}, 16); });
}

TEST_F(CudaCaller, MayPassManagedMemory) {
  CUdeviceptr pointer = 0;
  callers().call("allocate", CallersApi().cuMemAllocManaged, &pointer, 1_MiB, CU_MEM_ATTACH_GLOBAL);
  expect_located(pointer, 1_MiB);
  callers().call("free", api().cuMemFree, pointer);
}

TEST_F(CudaCaller, MayPassMemoryFromAPool) {
  CUdeviceptr pointer = 0;
  callers().call("allocate", CallersApi().cuMemAllocAsync, &pointer, 1_MiB, nullptr);
  expect_located(pointer, 1_MiB);
  callers().call("wait", api().cuStreamSynchronize, nullptr);
  callers().call("free", api().cuMemFree, pointer);
}

TEST_F(CudaCaller, MayPassAnArrayThatSpansTwoMappings) {
  constexpr Bytes kPiece = 2_MiB;
  const CallersApi caller;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = callers().device();
  CUdeviceptr range = 0;
  callers().call("reserve addresses", caller.cuMemAddressReserve, &range, 2 * kPiece, 0, 0, 0);
  for (const CUdeviceptr place : {range, range + kPiece}) {
    CUmemGenericAllocationHandle piece = 0;
    callers().call("allocate", caller.cuMemCreate, &piece, kPiece, &properties, 0);
    callers().call("map", caller.cuMemMap, place, kPiece, 0, piece, 0);
    callers().call("release", caller.cuMemRelease, piece);
  }
  expect_located(range, 2 * kPiece);
  for (const CUdeviceptr place : {range, range + kPiece})
    callers().call("unmap", caller.cuMemUnmap, place, kPiece);
  callers().call("free addresses", caller.cuMemAddressFree, range, 2 * kPiece);
}

}  // namespace
}  // namespace weft::cuda
