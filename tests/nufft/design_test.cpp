#include "nufft/design.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "nufft/kernels.hpp"
#include "tests/support/expect_error.hpp"

#if WEFTFFT_WITH_CUDA
#include "device/cuda/compiler.hpp"
#endif

namespace weft::nufft {
namespace {

TEST(KaiserBessel, HasTheSpectrumOfItsValues) {
  constexpr int kSteps = 20000;
  const KaiserBessel window = KaiserBessel::for_oversampling(5, 2);
  for (const double frequency : {0.0, 0.25, 1.3}) {
    long double sum = 0;
    for (int step = 0; step < kSteps; ++step) {
      const long double distance = window.width * ((step + 0.5L) / kSteps - 0.5L);
      sum +=
          window.at(distance) * std::cos(2 * std::numbers::pi * frequency * distance) * window.width / kSteps;
    }
    EXPECT_NEAR(window.spectrum(frequency), static_cast<double>(sum), 1e-9);
  }
}

TEST(Design, TakesACoarserGridForFewPoints) {
  const NonuniformTransform transform{{256, 256, 256}, cf32, 1e-3};
  EXPECT_EQ(designs_for(transform, 1000).front().grid, Shape(3, 320));
  EXPECT_GT(designs_for(transform, Index{1} << 32).front().grid.front(), 320);
}

TEST(Design, RefusesWhatIsOutOfRange) {
  const auto expect = [](const std::string& words, const NonuniformTransform& transform) {
    expect_error<UsageError>(words, [&] { checked(transform); });
  };
  expect("1 to 3 axes", {{4, 4, 4, 4}});
  expect("each axis may have", {{4, 0}});
  expect("at least 1e-06", {{4}, f32, 1e-7});
  expect("at least 1e-13", {{4}, f64, NAN});
  expect("1 or -1", {.modes = {4}, .sign = 0});
  expect("batch", {.modes = {4}, .batch = 0});
}

#if WEFTFFT_WITH_CUDA
TEST(Design, HasKernelsThatCompileForCuda) {
  for (const int sm : {80, 90}) {
    try {
      cuda::compiler_name({.sm = sm});
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
    const Design design =
        designs_for({Shape(sm == 80 ? 2 : 3, 64), sm == 80 ? cf64 : cf32, 1e-4}, 1000).front();
    EXPECT_FALSE(cuda::compile(grid_kernels(design, {}), {.sm = sm}).empty());
    EXPECT_FALSE(cuda::compile(route_kernels(design, {}), {.sm = sm}).empty());
  }
}
#endif

}  // namespace
}  // namespace weft::nufft
