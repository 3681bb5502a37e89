#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>
#include <weftfft/types.hpp>

#include "cli/allocated_plan.hpp"
#include "cli/task.hpp"

// Whether the inverse of a spectrum is real up to rounding, so that real values may be written. An edit that
// breaks the symmetry X[-k] = conj(X[k]) gives it an imaginary part.
namespace weft::cli {

/// The imaginary part of a complex result, as a share of the whole.
struct ImaginaryShare {
  /// The largest imaginary part over the largest real or imaginary one.
  double largest = 0;
  double l2 = 0;
};

/// Collective.
ImaginaryShare imaginary_share(const HeldBox& result);

/// Whether a c2c axis keeps an even number M of its modes, and so the frequency -M/2 without +M/2.
bool has_unpaired_mode(const Transform& transform, std::size_t axis);

/// Measures what the inverse of an r2c transform ignores. On the r2c axis, the planes of frequency zero and,
/// for an even length, of the highest frequency hold both X[k] and X[-k], and only their symmetric part
/// counts. An unpaired mode has no X[-k] to agree with, so it is not measured.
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

/// The largest shares that are rounding error, or within a tolerance.
struct RoundingLimits {
  /// For imaginary_share().
  double imaginary_part = 0;
  /// For PlaneAsymmetry, as a share of the spectrum's root mean square.
  double asymmetry = 0;
  /// A tolerance bounds only the L2 error.
  bool is_l2 = false;

  [[nodiscard]] bool admit(const ImaginaryShare& share) const {
    return (is_l2 ? share.l2 : share.largest) <= imaginary_part;
  }
};

/// For an inverse of `spectrum` under `tolerance`. The spectrum's values have the root mean square `rms`.
RoundingLimits rounding_limits(const Transform& transform, std::optional<double> tolerance,
                               const InputFacts& spectrum, double rms);

}  // namespace weft::cli
