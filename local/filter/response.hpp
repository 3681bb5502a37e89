#pragma once

#include <weftfft/types.hpp>

#include "core/transform.hpp"
#include "local/formula/expression.hpp"

namespace weft {

/// What a filter multiplies one rank's part of the spectrum by.
struct Response {
  /// Of the padded array. It gives the frequencies.
  Transform transform{};
  /// The extents of what one launch multiplies: the rank's part, or a piece of that. 1 along a batch axis.
  Shape shape{};
  /// Of an array, which is dense over the rank's part.
  Shape strides{};
  /// Empty for an array.
  Expression formula{};
  std::size_t parameters = 0;
  bool is_complex = false;
};

/// The arguments of a kernel that multiplies: the array, 1 or -1 for the conjugate, where its part of the
/// spectrum starts along each axis, and after those the formula's parameters.
inline constexpr std::size_t kMultiplierArray = 0;
inline constexpr std::size_t kConjugation = 1;
inline constexpr std::size_t kFirstStart = 2;

}  // namespace weft
