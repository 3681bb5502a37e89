#pragma once

#include <vector>

namespace weft::nufft {

/// The window I0(beta sqrt(1 - (2 d / width)^2)) / I0(beta), at a distance of d cells from a point.
struct KaiserBessel {
  int width = 0;
  double beta = 0;

  /// With the shape that Beatty, Nishimura and Pauly (2005) give for a grid so many times as fine as the
  /// modes need.
  static KaiserBessel for_oversampling(int width, double oversampling);

  [[nodiscard]] long double at(long double distance) const;
  /// Its Fourier transform. Frequencies are in cycles per cell.
  [[nodiscard]] double spectrum(double frequency) const;
  /// The most that the aliases of any frequency up to that one add to it, as a relative L2 error.
  [[nodiscard]] double aliasing(double highest) const;
  /// For each tap, the coefficients of a polynomial that is within `error` of its weight, the lowest power
  /// first. Its variable goes from -1 to 1 as the point crosses a cell.
  [[nodiscard]] std::vector<std::vector<double>> polynomials(double error) const;

  /// The window less its value at the edges, which then has no step there, is (1 + s) times this polynomial
  /// in s = 1 - 8 (d / width)^2.
  [[nodiscard]] std::vector<double> stepless_polynomial(double error) const;
  [[nodiscard]] double stepless_spectrum(double frequency) const;
};

}  // namespace weft::nufft
