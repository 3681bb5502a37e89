#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <weftfft/local_plan.hpp>

#include "tests/local/trial.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"
#include "verify/reference.hpp"

namespace weft {
namespace {

using enum Kind;
using Complex = std::complex<float>;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <class T>
Array<T> filled(const std::vector<T>& values) {
  Array<T> array(test_device(), std::ssize(values));
  array.upload(values);
  return array;
}

std::vector<float> noise(Index count) {
  std::vector<float> values;
  for (const auto& value : random_values(count, f32, 1)) values.push_back(static_cast<float>(value.real()));
  return values;
}

TEST(LocalPlan, EveryKindTakesTheShortestLines) {
  expect_right({{1, 1, 1, 1, 1, 1, 1, 1}, {dct2, dct3, dct4, dst1, dst2, dst3, dst4, r2c}, f32, Norm::ortho});
  expect_right(
      {{2, 2, 2, 2, 2, 2, 2, 2}, {dct1, dct2, dct4, dst1, dst3, dst4, c2c, r2c}, f64, Norm::forward});
}

TEST(LocalPlan, NothingToTransformIsACopy) {
  expect_right({{5, 1, 70}, {none, c2c, none}});
  expect_right({{6, 7}, {none}, f64},
               {.placement = Placement::in_place, .input_layout = {{7, 1}}, .output_layout = {{1, 6}}});
}

TEST(LocalPlan, CosinesActOnBothPartsOfComplexData) {
  expect_right({{12, 40}, {dst2, dct4}, cf32, Norm::none});
}

TEST(LocalPlan, InPlaceRealRowsArePaddedAsInFftw) {
  const LocalPlan plan(test_device(), {{3, 5, 6}, {none, none, r2c}}, {.placement = Placement::in_place});
  EXPECT_EQ(plan.input_layout().strides, (Shape{40, 8, 1}));
  EXPECT_EQ(plan.capacity_bytes(), 3 * 5 * 4 * 8);
  EXPECT_EQ(plan.memory().workspace, 0);
}

TEST(LocalPlan, OneArrayOfEitherTypeServesInPlace) {
  LocalPlan plan(test_device(), {{4}, {r2c}}, {.placement = Placement::in_place});
  Array<float> data = filled<float>({1, 2, 3, 4, kNan, kNan});
  plan.forward(data);
  EXPECT_EQ(data.download(), (std::vector<float>{10, 0, -2, 2, -2, 0}));
  plan.inverse(data.view().as(cf32));
  EXPECT_THAT(data.download(), testing::ElementsAre(1, 2, 3, 4, testing::_, testing::_));
  expect_error<UsageError>("capacity of 24 bytes", [&] { plan.forward(data.view().part(0, 4)); });
  expect_error<UsageError>("holds f64", [&] { plan.forward(data.view().as(f64)); });
  Array<Complex> elsewhere(test_device(), 3);
  expect_error<UsageError>("different places", [&] { plan.forward(data, elsewhere); });
}

TEST(LocalPlan, ComplexToRealIgnoresWhatMustBeZero) {
  for (const Index n : {4, 5}) {
    LocalPlan plan(test_device(), {{n}, {r2c}});
    Array<float> clean(test_device(), n);
    Array<float> dirty(test_device(), n);
    plan.inverse(filled<Complex>({{1, 0}, {2, 3}, {4, n == 4 ? 0.F : 5.F}}), clean);
    plan.inverse(filled<Complex>({{1, kNan}, {2, 3}, {4, n == 4 ? kNan : 5.F}}), dirty);
    EXPECT_EQ(dirty.download(), clean.download());
  }
}

// Spoils every other row, and expects the very same bits in the rest. That also shows that a plan repeats
// itself.
void expect_rows_apart(Kind kind, Index length, const Limits& limits) {
  constexpr Index kRows = 5;
  LocalPlan plan(with_limits(test_device(), limits), {{kRows, length}, {none, kind}});
  const auto transformed = [&](const std::vector<float>& values) {
    AnyArray output(test_device(), plan.output_element(), plan.output_box().size());
    plan.forward(filled(values), output);
    std::vector<std::byte> bytes(output.view().as(f32).size() * sizeof(float));
    output.download_bytes(bytes);
    return bytes;
  };
  std::vector<float> values = noise(kRows * length);
  const std::vector<std::byte> clean = transformed(values);
  values[length + 1] = kNan;
  values[3 * length + 2] = 1e30F;
  const std::vector<std::byte> spoilt = transformed(values);
  const std::size_t row = clean.size() / kRows;
  for (std::size_t i = 0; i < kRows; ++i) {
    EXPECT_EQ(std::memcmp(&clean[i * row], &spoilt[i * row], row) == 0, i % 2 == 0)
        << plan.report() << "row " << i;
  }
}

TEST(LocalPlan, BadValuesStayInTheirItemOfTheBatch) {
  expect_rows_apart(r2c, 15, modest_limits());
  expect_rows_apart(dct4, 94, modest_limits());
  expect_rows_apart(dst1, 58, tiny_limits());
}

TEST(LocalPlan, ChecksTheArraysOfACall) {
  LocalPlan plan(test_device(), {{8}});
  Array<Complex> both(test_device(), 16);
  const View low = both.view().part(0, 8);
  const View high = both.view().part(8, 8);
  EXPECT_NO_THROW(plan.forward(low.read_only(), high));
  expect_error<UsageError>("overlap", [&] { plan.forward(low, low); });
  expect_error<UsageError>("overlap", [&] { plan.inverse(both.view().part(7, 8), low); });
  expect_error<UsageError>("input array holds f32, and the call needs cf32",
                           [&] { plan.forward(low.as(f32), high); });
  expect_error<UsageError>("output array has 7 elements, and the call needs 8",
                           [&] { plan.forward(low, high.part(0, 7)); });
  expect_error<UsageError>("input array is read-only", [&] { plan.inverse(high, low.read_only()); });
  expect_error<UsageError>("takes two arrays", [&] { plan.forward(low); });
}

TEST(LocalPlan, TakesTheMemoryThatItReports) {
  if (test_device().info().backend == Backend::cuda) GTEST_SKIP() << "CUDA counts free memory in pages.";
  const Bytes before = test_device().free_memory();
  const LocalPlan plan(with_limits(test_device(), tiny_limits()), {{4, 118}, {r2c}});
  EXPECT_GT(plan.memory().workspace, 0);
  EXPECT_EQ(before - test_device().free_memory(), plan.memory().workspace + plan.memory().tables);
}

}  // namespace
}  // namespace weft
