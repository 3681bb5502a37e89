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

// For each kept mode, its position in the full spectrum.
std::vector<Index> kept_positions(const Transform& transform) {
  const Shape kept = output_shape(transform);
  const Shape full = output_shape(with_all_modes(transform));
  std::vector<Index> positions{0};
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    std::vector<Index> finer;
    for (const Index outer : positions) {
      for (Index k = 0; k < kept[axis]; ++k)
        finer.push_back(outer * full[axis] + position_of_mode(transform, axis, k));
    }
    positions = std::move(finer);
  }
  return positions;
}

Values with_some_modes(const Transform& transform, Direction direction, const Values& data) {
  const Transform full = with_all_modes(transform);
  const std::vector<Index> positions = kept_positions(transform);
  if (direction == Direction::inverse) {
    Values padded(product(output_shape(full)));
    for (std::size_t i = 0; i < positions.size(); ++i) padded[positions[i]] = data[i];
    return reference_transform(full, direction, std::move(padded));
  }
  const Values spectrum = reference_transform(full, direction, data);
  Values kept;
  for (const Index position : positions) kept.push_back(spectrum[position]);
  return kept;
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

Index position_of_mode(const Transform& checked_transform, std::size_t axis, Index k) {
  if (checked_transform.modes.empty() || checked_transform.kinds[axis] != Kind::c2c) return k;
  const Index kept = checked_transform.modes[axis];
  return 2 * k < kept ? k : k + checked_transform.shape[axis] - kept;
}

Values reference_transform(const Transform& checked_transform, Direction direction, Values data) {
  const bool forward = direction == Direction::forward;
  const Shape spectrum = output_shape(checked_transform);
  const Shape& source = forward ? checked_transform.shape : spectrum;
  if (std::ssize(data) != product(source)) {
    fail<UsageError>("There are {} values for an array of {}.", data.size(), format_shape(source));
  }
  if (!checked_transform.modes.empty()) return with_some_modes(checked_transform, direction, data);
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
