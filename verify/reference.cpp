#include "verify/reference.hpp"

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "verify/line_transform.hpp"
#include "verify/scalars.hpp"

namespace weft {
namespace {

// Taking the real part at the end would drop these too, but not the rounding errors of huge ones.
void clear_self_conjugate_parts(Index length, Index inner, Values& data) {
  const Index half = length / 2 + 1;
  for (Index start = 0; start < std::ssize(data); start += half * inner) {
    for (Index column = 0; column < inner; ++column) {
      data[start + column].imag(0);
      if (length % 2 == 0) data[start + (half - 1) * inner + column].imag(0);
    }
  }
}

}  // namespace

Values random_values(Index count, Element element, std::uint64_t seed) {
  const auto uniform = [&](Index position) { return random_uniform(seed, position, digits_of(element)); };
  Values values(count);
  in_parallel(count, 1, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      values[i] = {uniform(2 * i), is_complex(element) ? uniform(2 * i + 1) : 0};
    }
  });
  return values;
}

Values reference_transform(const Transform& checked_transform, Direction direction, Values data) {
  const bool forward = direction == Direction::forward;
  const Shape spectrum = output_shape(checked_transform);
  const Shape& source = forward ? checked_transform.shape : spectrum;
  if (std::ssize(data) != product(source)) {
    fail<UsageError>("There are {} values for an array of {}.", data.size(), format_shape(source));
  }
  const Shape inner = dense_strides(spectrum);
  const auto transform_axis = [&](int axis) {
    transform_lines(checked_transform, axis, direction, inner[axis], data);
  };

  const std::optional<int> real_axis = r2c_axis(checked_transform);
  if (real_axis && forward) transform_axis(*real_axis);
  for (int axis = 0; axis < std::ssize(spectrum); ++axis) {
    if (axis != real_axis) transform_axis(axis);
  }
  const bool ends_real = real_axis && !forward;
  if (ends_real) {
    clear_self_conjugate_parts(checked_transform.shape[*real_axis], inner[*real_axis], data);
    transform_axis(*real_axis);
  }

  const long double scale = scale_of(checked_transform, direction);
  in_parallel(std::ssize(data), 1, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      data[i] = {data[i].real() * scale, ends_real ? 0 : data[i].imag() * scale};
    }
  });
  return data;
}

}  // namespace weft
