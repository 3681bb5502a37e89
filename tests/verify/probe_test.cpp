#include <gmock/gmock.h>

#include <weftfft/error.hpp>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/cuda/compiler.hpp"
#include "tests/support/test_device.hpp"
#include "tests/support/values.hpp"
#include "verify/dense_probe.hpp"
#include "verify/outer_probe.hpp"

// The device's way of checking outer products, held against the host's way with whole arrays.
namespace weft::verify {
namespace {

using enum Kind;

Values expanded(const OuterField& field, const Shape& shape, Element element) {
  const Shape strides = dense_strides(shape);
  Values values(product(shape));
  for (Index i = 0; i < std::ssize(values); ++i) {
    for (Index term = 0; term < OuterField::kTerms; ++term) {
      std::complex<long double> part = 1;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        part *= field.factors[axis][i / strides[axis] % shape[axis] * OuterField::kTerms + term];
      }
      values[i] += is_complex(element) ? part : part.real();
    }
  }
  return values;
}

ArrayPart whole_array(const Shape& shape, Element element) {
  return {element, whole(shape), {dense_strides(shape)}};
}

class Probes : public testing::TestWithParam<Transform> {
 protected:
  Device device_ = test_device();
  OuterProbe probe_{device_};
  Transform transform_ = checked(GetParam());
  Examples examples_{{transform_, Placement::out_of_place, Data::outer}};
  ArrayPart input_ = whole_array(transform_.shape, transform_.element);
  ArrayPart output_ = whole_array(output_shape(transform_), output_element(transform_));
  GuardedArray array_{device_, array_bytes(transform_), true};
};

TEST_P(Probes, TheDeviceWritesExactSourcesWhoseTransformsAreTheResults) {
  for (const Direction direction : {Direction::forward, Direction::inverse}) {
    const ArrayPart& from = direction == Direction::forward ? input_ : output_;
    const ArrayPart& to = direction == Direction::forward ? output_ : input_;
    const auto& source = std::get<OuterField>(examples_.of(direction).source);
    const auto& result = std::get<OuterField>(examples_.of(direction).result);
    probe_.write(source, from, array_.view(from.element));
    const Values written =
        decode(array_.download().first(from.box.size() * bytes_of(from.element)), from.element);

    EXPECT_TRUE(written == expanded(source, from.box.shape, from.element));
    EXPECT_EQ(probe_.compare(source, 1, from, array_.view(from.element)).error, 0);
    const Values reference = reference_transform(transform_, direction, written);
    EXPECT_LT(errors_of(expanded(result, to.box.shape, to.element), reference).largest, 1e-17);
  }
}

// The hardest errors to measure are the smallest: those of rounding the right answer once.
TEST_P(Probes, TheDeviceMeasuresWhatTheHostDoesInLongDouble) {
  const auto& result = std::get<OuterField>(examples_.of(Direction::forward).result);
  const Shape& shape = output_.box.shape;
  const DenseField dense{shape, std::make_shared<const Values>(expanded(result, shape, output_.element))};
  // One rank's box, in rows with gaps between them.
  ArrayPart part = output_;
  part.box = slice(slice(part.box, 0, 1, 2), static_cast<int>(shape.size()) - 1, 1, 2);

  array_.poison();
  write_dense(dense, part, array_);
  const Errors host = compare_dense(dense, 1, part, array_).relative();
  const Errors device = probe_.compare(result, 1, part, array_.view(part.element)).relative();
  EXPECT_GT(host.l2, 0);
  EXPECT_NEAR(device.l2 / host.l2, 1, 0.02);
  EXPECT_NEAR(device.largest / host.largest, 1, 0.1);
  EXPECT_EQ(array_.damage(), std::nullopt);

  // The whole array now has poison where the box is not.
  EXPECT_GT(probe_.compare(result, 1, output_, array_.view(part.element)).relative().largest, 1e20);
}

INSTANTIATE_TEST_SUITE_P(Kinds, Probes,
                         testing::Values(Transform{{31, 40, 26}, {r2c}, f32, Norm::none},
                                         Transform{{31, 40, 25}, {c2c}, f64, Norm::ortho},
                                         Transform{{130, 171}, {dct2}, f32, Norm::ortho},
                                         Transform{{130, 171}, {r2c, dst3}, f64, Norm::none},
                                         Transform{
                                             {41, 45, 40}, {c2c, dct3, r2c}, f32, Norm::ortho, {30, 33, 26}},
                                         Transform{{140, 171}, {c2c}, f64, Norm::none, {101, 120}},
                                         Transform{{4, 3, 3, 2, 3, 2, 3, 4}, {c2c}, f32, Norm::ortho}),
                         [](const auto& test) { return std::to_string(test.index); });

TEST(DenseProbe, JudgesASmallItemBesideALargeOneByItself) {
  const Transform transform = checked({{4, 3, 5}, {dct2, none, dct2}});
  const Examples examples({transform, Placement::out_of_place, Data::items});
  const auto& field = std::get<DenseField>(examples.of(Direction::forward).source);
  const ArrayPart part = whole_array(transform.shape, f32);
  GuardedArray array(test_device(), array_bytes(transform), true);
  // Item 0 is lost, as it would be if it shared an exponent with item 1.
  Values flushed = *field.values;
  for (Index row = 0; row < 4; ++row) std::fill_n(flushed.begin() + row * 15, 5, 0);
  write_dense({field.shape, std::make_shared<const Values>(flushed)}, part, array);

  EXPECT_LT(compare_dense(field, 1, part, array).relative().l2, 1e-15);
  const std::vector<ErrorSums> items = compare_items(field, transform.kinds, 1, part, array);
  ASSERT_EQ(items.size(), 3);
  EXPECT_EQ(items[0].relative().l2, 1);
  EXPECT_EQ(items[1].error + items[2].error, 0);
}

TEST(DenseProbe, HardDataHasItsSizeAndIsExact) {
  const Transform transform = checked({.shape = {6, 10}});
  const ArrayPart part = whole_array(transform.shape, cf32);
  GuardedArray array(test_device(), array_bytes(transform), true);
  for (const auto& [data, size] :
       {std::pair{Data::offset, 1e3}, {Data::spike, 1e6}, {Data::tiny, 5e-31}, {Data::huge, 8e29}}) {
    const Examples examples({transform, Placement::out_of_place, data});
    const auto& field = std::get<DenseField>(examples.of(Direction::forward).source);
    write_dense(field, part, array);
    const ErrorSums sums = compare_dense(field, 1, part, array);
    EXPECT_EQ(sums.error, 0);
    EXPECT_NEAR(std::sqrt(sums.largest_reference) / size, 1, 0.2);
  }
}

TEST(OuterProbeKernel, CompilesForCuda) {
#if WEFTFFT_WITH_CUDA
  constexpr cuda::Target kH100{.sm = 90};
  try {
    cuda::compiler_name(kH100);
  } catch (const UsageError& no_compiler) {
    GTEST_SKIP() << no_compiler.what();
  }
  EXPECT_FALSE(cuda::compile(std::vector{outer_probe_kernel(f32), outer_probe_kernel(f64)}, kH100).empty());
#else
  GTEST_SKIP() << "This build has no CUDA back end.";
#endif
}

}  // namespace
}  // namespace weft::verify
