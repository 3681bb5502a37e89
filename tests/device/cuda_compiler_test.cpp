#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <future>
#include <weftfft/error.hpp>

#include "device/box_copy.hpp"
#include "device/cuda/compiler.hpp"
#include "tests/device/sample_kernels.hpp"
#include "tests/support/expect_error.hpp"

namespace weft::cuda {
namespace {

using testing::HasSubstr;

constexpr Target kH100{.sm = 90};

std::string compiled(const std::vector<KernelSource>& kernels, Target target) {
  const Binary binary = compile(kernels, target);
  return {reinterpret_cast<const char*>(binary.data()), binary.size()};
}

class CudaCompiler : public testing::Test {
 protected:
  void SetUp() override {
    try {
      compiler_name(kH100);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_F(CudaCompiler, TurnsTheDialectIntoACubinWithPlainNames) {
  const std::string cubin =
      compiled({reversing_kernel("float"), reversing_kernel("double"), filling_kernel(1024, 227_KiB)}, kH100);
  EXPECT_TRUE(cubin.starts_with("\177ELF"));
  for (const char* name : {".text.reverse_float", ".text.reverse_double", ".text.fill_1024_232448"}) {
    EXPECT_NE(cubin.find(name), std::string::npos) << name;
  }
}

TEST_F(CudaCompiler, GivesTheSameCubinOnManyThreadsBesideOpenClsCompiler) {
  list_backends();
  const auto compile_one = [] { return compiled({adding_kernel(1)}, kH100); };
  std::array<std::future<std::string>, 4> cubins;
  for (auto& cubin : cubins) cubin = std::async(std::launch::async, compile_one);
  const std::string expected = compile_one();
  for (auto& cubin : cubins) EXPECT_TRUE(cubin.get() == expected);
}

TEST_F(CudaCompiler, GivesPtxForAGpuThatItDoesNotKnow) {
  const std::string ptx = compiled({reversing_kernel("float")}, {.sm = 990});
  EXPECT_THAT(ptx, HasSubstr(".entry reverse_float("));
  EXPECT_THAT(ptx, HasSubstr(".maxntid 64"));
  EXPECT_THAT(ptx, HasSubstr("ld.global.nc.v2"));
  EXPECT_THAT(ptx, HasSubstr("ld.shared"));
  EXPECT_TRUE(ptx.ends_with('\0'));
}

TEST_F(CudaCompiler, HasIntegersOfTheRightWidths) {
  const KernelSource widths{
      .name = "widths",
      .text =
          "static_assert(sizeof(i64) == 8 && sizeof(u64) == 8 && sizeof(i32) == 4);\n"
          "KERNEL(1, 1) widths(BUFFER(x)) { *AT(i64, x) = READ_ONLY(AT(i64, x) + 1); }"};
  EXPECT_NO_THROW(compiled({widths}, kH100));
}

TEST_F(CudaCompiler, TakesTheCopyOfBoxes) {
  EXPECT_NO_THROW(
      compiled({box_copy_kernel({f32}, {}), box_copy_kernel({f64}, {}), box_copy_kernel({cf64}, {}),
                box_copy_kernel({f32, {24}}, {}), box_copy_kernel({cf64, {48}, true}, {})},
               kH100));
}

TEST_F(CudaCompiler, KeepsTargetsApartInTheCache) {
  EXPECT_NE(compiler_identity({.sm = 80}), compiler_identity(kH100));
}

TEST_F(CudaCompiler, ReportsItsLog) {
  expect_error<DeviceError>(
      "no_such_name", [] { compiled({{.name = "f", .text = "KERNEL(1, 1) f() { no_such_name; }"}}, kH100); });
}

TEST_F(CudaCompiler, RefusesTargetsThatItCannotServe) {
  expect_error<UsageError>("has dropped that GPU", [] { compiler_name({.sm = 20}); });
  expect_error<UsageError>("under a CUDA 11 driver", [] { compiler_name({.sm = 90, .cuda_major = 11}); });
}

}  // namespace
}  // namespace weft::cuda
