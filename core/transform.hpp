#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <weftfft/types.hpp>

namespace weft {

enum class Direction { forward, inverse };
inline constexpr std::array kDirections{Direction::forward, Direction::inverse};
constexpr std::size_t index_of(Direction direction) { return static_cast<std::size_t>(direction); }
constexpr Direction opposite(Direction direction) {
  return direction == Direction::forward ? Direction::inverse : Direction::forward;
}
constexpr std::string_view name_of(Direction direction) {
  return direction == Direction::forward ? "forward" : "inverse";
}

inline constexpr int kMaxAxes = 8;
/// No machine holds more, and sums of byte counts then stay far below 2^63.
inline constexpr Index kMaxElements = Index{1} << 52;

/// Refuses a transform that cannot be done. The result has a kind for each axis and the input's true element.
/// It has no modes if all are kept. The functions below expect such a result.
Transform checked(Transform transform);

std::optional<int> r2c_axis(const Transform& transform);
Shape output_shape(const Transform& transform);
Element output_element(const Transform& transform);
Transform with_all_modes(Transform transform);

/// False for a batch axis, and for a c2c axis of length 1.
bool changes_axis(const Transform& transform, int axis);

constexpr bool is_real_to_real(Kind kind) { return kind >= Kind::dct1; }

/// The factor by which an unscaled forward and inverse transform of one axis multiply their input.
Index logical_length(Kind kind, Index length);

/// Coefficient k stands for a wave of (k * step + first) / period cycles per sample. Along a c2c axis, k
/// counts as k - length from the middle on.
struct Frequencies {
  Index step;
  Index first;
  Index period;
};
Frequencies frequencies_of(Kind kind, Index length);

/// Of the coefficients in a box of the output along one axis, in cycles for each unit of `spacing`. Throws
/// UsageError for an axis that is not there, and unless the spacing is finite and not 0.
std::vector<double> frequencies_in(const Transform& transform, const Box& box, int axis, double spacing);

/// What the norm multiplies the unscaled transform by.
long double scale_of(const Transform& transform, Direction direction);
/// The same where that direction runs as the adjoint of the other one.
long double adjoint_scale_of(const Transform& transform, Direction direction);

}  // namespace weft
