#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>
#include <weftfft/types.hpp>

#include "cli/allocated_plan.hpp"
#include "cli/task.hpp"

// Whether the inverse of a spectrum is real up to rounding, so that real values may be written. An edit that
// breaks the symmetry X[-k] = conj(X[k]) gives it an imaginary part.
namespace weft::cli {

/// Collective. The largest imaginary part of a complex result, as a share of the largest real or imaginary
/// one.
double imaginary_share(const HeldBox& result);

/// Measures what the inverse of an r2c transform ignores. On the r2c axis, the planes of frequency zero and,
/// for an even length, of the highest frequency hold both X[k] and X[-k], and only their symmetric part
/// counts.
///
/// The two lie on different ranks. So each pair's X[k] - conj(X[-k]) goes, with a random weight, into one of
/// a fixed number of sums (a count sketch), to which each rank adds the terms that it has.
class PlaneAsymmetry {
 public:
  /// For a checked transform with an r2c axis.
  explicit PlaneAsymmetry(Transform transform);

  /// Takes the values of a box of the spectrum.
  void add(const Box& box, std::span<const std::byte> values);
  /// Collective. The root mean square of what is ignored, over the whole spectrum, to within a factor of 2.
  [[nodiscard]] double rms(const Communicator& comm) const;

 private:
  void add_value(const Shape& position, std::complex<long double> value);

  Transform transform_;
  Shape shape_;
  /// Large terms cancel in them, so they need more digits than the spectrum has.
  std::vector<std::complex<long double>> sums_;
};

/// The largest shares that are rounding error.
struct RoundingLimits {
  /// For imaginary_share().
  double imaginary_part = 0;
  /// For PlaneAsymmetry, as a share of the spectrum's root mean square.
  double asymmetry = 0;
};

/// For an inverse of `spectrum`, whose values have the root mean square `rms`.
RoundingLimits rounding_limits(const Transform& transform, const InputFacts& spectrum, double rms);

}  // namespace weft::cli
