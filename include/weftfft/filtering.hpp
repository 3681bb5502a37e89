#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>
#include <weftfft/types.hpp>

namespace weft {

/// What lies beyond the data, as in `numpy.pad`, however wide the margins are. For the data 1 2 3:
enum class Padding {
  /// 0 0 | 1 2 3 | 0 0
  zero,
  /// 1 1 | 1 2 3 | 3 3
  edge,
  /// 3 2 | 1 2 3 | 2 1
  reflect,
  /// 2 1 | 1 2 3 | 3 2
  symmetric,
};

/// A multiplier that takes no memory, such as "1 / (1 + alpha * f^2)". docs/formulas.md has the grammar:
/// f0 to f7 are the axes' frequencies in cycles per sample, and f is the length of that vector.
struct Formula {
  std::string text = "1";
  /// The names that the text may use besides, with their first values.
  std::map<std::string, double> parameters{};

  friend bool operator==(const Formula&, const Formula&) = default;
};

/// A multiplier that is an array in the data's precision, which Filter::set_multiplier() provides.
enum class MultiplierArray { real, complex };

/// crop(inverse(multiplier * forward(pad(x)))), where inverse(forward(x)) is x.
struct Filtering {
  /// Of the input, and of the output.
  Shape shape{};
  /// As in Transform. All the items along a `none` axis share the multiplier.
  std::vector<Kind> kinds{Kind::c2c};
  Element element = f32;
  std::variant<Formula, MultiplierArray> multiplier{};
  /// The extents that are transformed. By default `shape`, which `none` axes must keep.
  Shape padded_shape{};
  Padding padding = Padding::zero;
  /// Where the data starts within the padded array. By default (padded_shape - shape) / 2.
  Shape data_start{};

  friend bool operator==(const Filtering&, const Filtering&) = default;
};

/// A length from `least` up, and little above it, at which a transform of this kind is fast.
WEFTFFT_API Index next_fast_length(Index least, Kind kind = Kind::c2c);

}  // namespace weft
