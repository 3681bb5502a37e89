#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <weftfft/types.hpp>

// The benchmark's data: uniform in +-0.5, and a function of the place in the global array alone. So it is the
// same on every grid, and a result can be checked with no copy of the input.
namespace weft::cli {

/// How far values are from the noise. A NaN is infinitely far.
struct Deviation {
  /// Of any real or imaginary part.
  double largest = 0;
  /// The sums of squares of the differences, and of the noise itself.
  double error_squares = 0;
  double noise_squares = 0;

  void add(const Deviation& other);
};

struct Noise {
  Shape shape{};
  Element element = f32;
  std::uint64_t seed = 1;
  /// If the noise is a spectrum, the checked transform that it belongs to. With an r2c axis it then has the
  /// symmetry of real values' spectra, so that the inverse loses none of it.
  std::optional<Transform> spectrum_of{};

  void fill(const Box& box, std::span<std::byte> values) const;
  /// From what `fill` gives.
  [[nodiscard]] Deviation deviation(const Box& box, std::span<const std::byte> values) const;
  [[nodiscard]] double distance(const Box& box, std::span<const std::byte> values) const {
    return deviation(box, values).largest;
  }
};

inline constexpr double kLargestNoise = 0.5;

}  // namespace weft::cli
