#pragma once

#include <complex>
#include <cstdint>
#include <vector>
#include <weftfft/types.hpp>

#include "core/error_bound.hpp"
#include "core/transform.hpp"

// What a transform should give, from FFTW in long double, and how far off a result may be.
namespace weft {

/// Dense and row-major. Real data has zero imaginary parts.
using Values = std::vector<std::complex<long double>>;

/// Uniform in +-0.5, and exactly representable in that element.
Values random_values(Index count, Element element, std::uint64_t seed);

/// Where mode `k` of an axis lies in the full spectrum.
Index position_of_mode(const Transform& checked_transform, std::size_t axis, Index k);

/// The values of scipy.fft. An inverse with an r2c axis ignores the imaginary parts that must be zero once
/// the other axes are done, as NumPy's irfftn does.
Values reference_transform(const Transform& checked_transform, Direction direction, Values data);

/// A NaN gives infinity.
struct Errors {
  /// |error| / |reference| in the Euclidean norm.
  double l2 = 0;
  /// max|error| / max|reference|
  double largest = 0;
};

}  // namespace weft
