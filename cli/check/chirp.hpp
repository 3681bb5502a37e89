#pragma once

#include <complex>
#include <span>
#include <vector>
#include <weftfft/types.hpp>

namespace weft::cli {

/// A volume whose transform is known in closed form. Along an axis of even length n it is
/// exp(iπ(j + s)²/n), and by Gauss's sum its spectrum is √n exp(iπ(1/4 - (k² - 2ks)/n)).
/// The modulus is constant before and after each pass, so no block is small enough to be lost unnoticed.
struct Chirp {
  /// Three even extents.
  Shape shape{};
  /// Picks the shifts s, which differ between the axes.
  Index seed = 0;

  [[nodiscard]] std::vector<std::complex<float>> values(const Box& box) const;
  /// Of the forward transform with no scaling.
  [[nodiscard]] std::vector<std::complex<float>> spectrum(const Box& box) const;
};

/// The largest distance between two values, as a part of the expected one's modulus. A NaN is infinitely far.
double largest_error(std::span<const std::complex<float>> found,
                     std::span<const std::complex<float>> expected);

}  // namespace weft::cli
