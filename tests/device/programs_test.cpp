#include "device/programs.hpp"

#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "device/kernel_cache.hpp"
#include "tests/device/sample_kernels.hpp"
#include "tests/device/scratch.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

class Programs : public testing::Test {
 protected:
  [[nodiscard]] Program program_of(const KernelSource& kernel) const {
    return bundle(driver, {kernel}).at(0);
  }

  Driver& driver = driver_of(test_device());
  const ScratchFolder scratch;
  const ScratchVariable cache{"WEFTFFT_CACHE_DIR", scratch.path().c_str()};
};

TEST_F(Programs, AreGroupedAsTheDriverPrefers) {
  const std::vector<Program> programs = bundle(driver, {adding_kernel(1), adding_kernel(2)});
  ASSERT_EQ(programs.size(), driver.prefers_one_program() ? 1 : 2);
  EXPECT_EQ(programs.front().kernels.front().name, "add_1");
  EXPECT_EQ(programs.back().kernels.back().name, "add_2");
  EXPECT_TRUE(bundle(driver, {}).empty());
}

TEST_F(Programs, KeysFollowTheText) {
  KernelSource edited = adding_kernel(1);
  edited.text += ' ';
  EXPECT_EQ(program_of(adding_kernel(1)).key, program_of(adding_kernel(1)).key);
  EXPECT_NE(program_of(adding_kernel(1)).key, program_of(edited).key);
}

TEST_F(Programs, ComeFromTheCacheOrGoIntoIt) {
  const std::vector<Program> programs{program_of(adding_kernel(1)), program_of(adding_kernel(2)),
                                      program_of(adding_kernel(3))};
  const Binary planted(8, std::byte{1});
  KernelCache().store(programs[1].key, planted);
  const std::vector<Binary> binaries = obtain_binaries(driver, programs);
  ASSERT_EQ(binaries.size(), 3);
  EXPECT_EQ(binaries[1], planted);
  EXPECT_EQ(KernelCache().find(programs[0].key), binaries[0]);
  EXPECT_EQ(KernelCache().find(programs[2].key), binaries[2]);
  EXPECT_NE(binaries[0], binaries[2]);
}

TEST_F(Programs, ACompileKeepsTheCacheWithinItsSize) {
  const Program old = program_of(adding_kernel(1));
  KernelCache().store(old.key, Binary(4_MiB));
  const ScratchVariable size("WEFTFFT_CACHE_SIZE", "4MiB");
  const std::vector<Program> programs{program_of(adding_kernel(2))};
  const std::vector<Binary> binaries = obtain_binaries(driver, programs);
  EXPECT_EQ(KernelCache().find(programs[0].key), binaries[0]);
  EXPECT_FALSE(KernelCache().find(old.key).has_value());
}

TEST_F(Programs, ARejectedBinaryIsReplacedInTheCache) {
  const std::vector<Program> programs{program_of(adding_kernel(2))};
  KernelCache().store(programs[0].key, Binary(256, std::byte{'?'}));
  EXPECT_EQ(load_kernels(driver, programs, obtain_binaries(driver, programs)).size(), 1);
  EXPECT_EQ(driver.load(obtain_binaries(driver, programs).at(0), programs[0].kernels).size(), 1);
}

TEST_F(Programs, ACompileErrorOnAnyThreadCarriesTheCompilersWords) {
  const KernelSource broken{.name = "broken",
                            .text = "KERNEL(1, 1) broken(BUFFER(x)) { *AT(float, x) = no_such_name; }"};
  const std::vector<Program> programs{program_of(adding_kernel(1)), program_of(broken)};
  expect_error<DeviceError>("no_such_name", [&] { obtain_binaries(driver, programs); });
}

}  // namespace
}  // namespace weft
