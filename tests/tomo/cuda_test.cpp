#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "device/cuda/compiler.hpp"
#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

TEST(Kernels, CompileUnderNvrtc) {
  constexpr cuda::Target kH100{.sm = 90};
  try {
    cuda::compiler_name(kH100);
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const std::vector<KernelSource>& kernels :
       {correction_kernels({}), leveling_kernels({}), alignment_kernels({}), stripe_kernels({}),
        ramp_kernels({}), gridder_kernels({}, false), gridder_kernels({}, true), axis_kernels({})}) {
    const Binary binary = cuda::compile(kernels, kH100);
    const std::string cubin(reinterpret_cast<const char*>(binary.data()), binary.size());
    for (const KernelSource& kernel : kernels)
      EXPECT_NE(cubin.find(".text." + kernel.name), std::string::npos) << kernel.name;
  }
}

}  // namespace
}  // namespace weft::tomo
