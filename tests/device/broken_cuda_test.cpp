#include <cuda.h>

#include <weftfft/device.hpp>
#include <weftfft/error.hpp>

#include "tests/device/scratch.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

TEST(BrokenCuda, IsNotPassedOverInSilence) {
  for (const CUresult status :
       {CUDA_SUCCESS, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, CUDA_ERROR_SYSTEM_NOT_READY, CUDA_ERROR_UNKNOWN}) {
    const ScratchVariable answer("BROKEN_CUDA_STATUS", std::to_string(status).c_str());
    ASSERT_EQ(cuInit(0), status);
    expect_error<UsageError>("does not work. libcuda.so.1 is too old",
                             [] { return Device().info().backend; });
    EXPECT_EQ(Device(Backend::opencl).info().backend, Backend::opencl);
  }
}

TEST(BrokenCuda, WithNoGpuLeavesTheChoiceToOpenCl) {
  for (const CUresult status : {CUDA_ERROR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY}) {
    const ScratchVariable answer("BROKEN_CUDA_STATUS", std::to_string(status).c_str());
    EXPECT_EQ(Device().info().backend, Backend::opencl);
  }
}

}  // namespace
}  // namespace weft
