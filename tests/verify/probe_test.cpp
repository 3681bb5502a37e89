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
                                         Transform{{4, 3, 3, 2, 3, 2, 3, 4}, {c2c}, f32, Norm::ortho}),
                         [](const auto& test) { return std::to_string(test.index); });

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
