#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <weftfft/types.hpp>

// The benchmark's data: uniform in +-0.5, and a function of the place in the global array alone. So it is the
// same on every grid, and a result can be checked with no copy of the input.
namespace weft::cli {

struct Noise {
  Shape shape{};
  Element element = f32;
  std::uint64_t seed = 1;

  void fill(const Box& box, std::span<std::byte> values) const;
  /// The largest distance of any real or imaginary part from what `fill` gives. A NaN is infinitely far.
  [[nodiscard]] double distance(const Box& box, std::span<const std::byte> values) const;
};

inline constexpr double kLargestNoise = 0.5;

}  // namespace weft::cli
