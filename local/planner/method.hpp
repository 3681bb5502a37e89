#pragma once

#include <string>
#include <vector>

#include "device/limits.hpp"

namespace weft {

/// Primes up to this get a butterfly of their own.
inline constexpr Index kLargestDirectPrime = 31;
/// No radix is larger.
inline constexpr Index kLargestRadix = 32;

enum class Algorithm {
  /// The length is a product of radices.
  direct,
  /// A prime p as a cyclic convolution of length p - 1. A length q p is a q x p transform (Good and Thomas).
  rader,
  /// Any n as a convolution with a chirp, padded to a convenient length.
  bluestein,
};

/// How a complex DFT is computed.
struct Method {
  Algorithm algorithm = Algorithm::direct;
  /// The radices of the FFT that is run. It has one level if it fits a block. Otherwise the four-step split
  /// gives each level a kernel, and the lines wait in scratch memory between them.
  std::vector<Shape> levels{};
  /// For Rader's algorithm, so many of the radices are those of q, and the others those of p - 1.
  int outer_stages = 0;
  /// Bluestein's convolution is so short that it serves only half of the inputs or of the outputs.
  bool is_halved = false;

  [[nodiscard]] bool is_long() const { return levels.size() > 1; }
  [[nodiscard]] bool is_convolution() const { return algorithm != Algorithm::direct; }
  [[nodiscard]] Shape level_lengths() const;
  [[nodiscard]] Index fft_length() const;
  /// The product of the outer stages' radices.
  [[nodiscard]] Index cofactor() const;
};

/// With `needs_half`, only the first half of the outputs is used, or only that of the inputs is not zero.
Method choose_method(Index length, Element precision, const Limits& limits, bool needs_half = false);
/// The four-step split of a smooth length that would fit a block. A single radix stays whole.
Method split_method(Index length, Element precision, const Limits& limits);

/// The most complex points that one block takes on.
Index block_capacity(Element precision, const Limits& limits);

/// "Bluestein of length 1080, radices 12*10*9"
std::string describe(const Method& method);

}  // namespace weft
