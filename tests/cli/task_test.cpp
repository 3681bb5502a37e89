#include "cli/task.hpp"

#include "tests/support/expect_error.hpp"

namespace weft::cli {
namespace {

using enum Kind;
using enum Direction;

InputFacts spectrum_of(const TransformFlags& flags, const InputFacts& input) {
  const Task task = make_task(flags, input);
  return {"s.h5", task.result_shape, task.result_element, task.record};
}

TEST(Task, AnInverseGivesBackTheShapeAndElement) {
  for (const Element element : {f32, f64, cf32, cf64}) {
    for (const std::vector<Kind>& kinds : {std::vector{c2c}, {dst3}, {r2c}, {r2c, dct1}, {none, c2c}}) {
      if (kinds.front() == r2c && (element == cf32 || element == cf64)) continue;
      const TransformFlags flags{.kinds = kinds, .norm = Norm::forward};
      const InputFacts input{"in.h5", {5, 7}, element};
      const Task back = make_task({.direction = inverse}, spectrum_of(flags, input));
      EXPECT_EQ(back.transform, make_task(flags, input).transform);
      EXPECT_EQ(back.result_shape, input.shape);
      EXPECT_EQ(back.result_element, element);
      EXPECT_FALSE(back.record.has_value());
    }
  }
}

TEST(Task, FlagsOverrideTheAttributes) {
  const InputFacts half = spectrum_of({.kinds = {{r2c}}}, {"in.h5", {4, 7}, f32});
  const Task task =
      make_task({.direction = inverse, .length = 6, .norm = Norm::none, .precision = f64}, half);
  EXPECT_EQ(task.transform, (Transform{{4, 6}, {c2c, r2c}, f64, Norm::none}));
}

TEST(Task, APartialInverseStaysComplex) {
  const InputFacts full = spectrum_of({}, {"in.h5", {4, 7}, f32});
  EXPECT_EQ(make_task({.direction = inverse, .kinds = {{none, c2c}}}, full).result_element, cf32);
  EXPECT_EQ(make_task({.direction = inverse, .kinds = {{c2c, c2c}}}, full).result_element, f32);
}

TEST(Task, WithoutAttributesAnInverseIsSciPys) {
  const InputFacts foreign{"s.h5", {4, 5}, cf64};
  EXPECT_EQ(make_task({.direction = inverse}, foreign).result_element, cf64);
  EXPECT_EQ(make_task({.direction = inverse, .kinds = {{r2c}}}, foreign).result_shape, (Shape{4, 8}));
  EXPECT_EQ(make_task({.direction = inverse, .kinds = {{r2c}}, .length = 9}, foreign).result_shape,
            (Shape{4, 9}));
}

TEST(Task, AnInversePadsTheRecordedModes) {
  const TransformFlags flags{.kinds = {{r2c}}, .modes = {{4, 5}}};
  const InputFacts spectrum = spectrum_of(flags, {"in.h5", {6, 9}, f32});
  EXPECT_EQ(spectrum.shape, (Shape{4, 3}));
  const Transform padded{{6, 9}, {c2c, r2c}, f32, Norm::backward, {4, 5}};
  EXPECT_EQ(make_task({.direction = inverse}, spectrum).transform, padded);
  EXPECT_EQ(
      make_task({.direction = inverse, .kinds = flags.kinds, .modes = flags.modes, .length = 9}, spectrum)
          .transform,
      padded);
  const Task partial = make_task({.direction = inverse, .kinds = {{c2c, none}}}, spectrum);
  EXPECT_EQ(partial.transform, (Transform{{6, 3}, {c2c, none}, cf32, Norm::backward, {4, 3}}));
}

TEST(Task, RefusesFlagsThatDoNotSuitTheInput) {
  const auto expect_refusal = [](const TransformFlags& flags, const InputFacts& input,
                                 const std::string& words) {
    expect_error<UsageError>(words, [&] { make_task(flags, input); });
  };
  InputFacts half = spectrum_of({.kinds = {{r2c}}}, {"in.h5", {4, 8}, f32});
  expect_refusal({.kinds = {{r2c}}}, half, "s.h5 is complex");
  expect_refusal({.length = 8}, half, "--length applies only");
  expect_refusal({.direction = inverse, .kinds = {{c2c}}, .length = 8}, half, "--length applies only");
  expect_refusal({.direction = inverse, .length = 10}, half, "Pass --length 8 or 9.");
  expect_refusal({.direction = inverse, .kinds = {{r2c}}}, {"s.h5", {4, 1}, cf32}, "Pass --length 1.");
  half.shape = {4, 3};
  expect_refusal({.direction = inverse}, half, "Pass --length 4 or 5.");
  half.shape = {5};
  expect_refusal({.direction = inverse}, half, "Pass --kind.");

  InputFacts some = spectrum_of({.kinds = {{r2c}}, .modes = {{4, 5}}}, {"in.h5", {6, 9}, f32});
  expect_refusal({.modes = {{4, 5}}}, {"in.h5", {6, 4}, f32}, "1 to 4 modes, not 5");
  expect_refusal({.direction = inverse, .modes = {{4, 4}}}, some, "holds 4x5 modes, not 4x4");
  expect_refusal({.direction = inverse, .modes = {{4, 4}}}, half, "holds 4x8 modes, not 4x4");
  expect_refusal({.direction = inverse, .modes = {{4, 3}}}, {"s.h5", {4, 3}, cf32}, "has no attributes");
  expect_refusal({.direction = inverse, .length = 5}, some, "a length of 9, not 5");
  expect_refusal({.direction = inverse, .kinds = {{c2c}}}, some, "axis 1 cannot be inverted as c2c");
  some.shape = {3, 3};
  expect_refusal({.direction = inverse}, some, "is 3x3, and the 4x5 modes");
}

}  // namespace
}  // namespace weft::cli
