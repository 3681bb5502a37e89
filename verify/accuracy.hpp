#pragma once

#include <algorithm>
#include <complex>
#include <weftfft/types.hpp>

#include <cmath>
#include "verify/reference.hpp"

namespace weft {

/// Squared magnitudes over a part of an array. Parts add up, whichever thread, block or rank took them.
struct ErrorSums {
  double error = 0;
  double reference = 0;
  double largest_error = 0;
  double largest_reference = 0;

  void add(std::complex<long double> got, std::complex<long double> expected) {
    const double off = std::norm(std::complex<double>(got - expected));
    const double size = std::norm(std::complex<double>(expected));
    *this += {off, size, off, size};
  }

  ErrorSums& operator+=(const ErrorSums& part) {
    error += part.error;
    reference += part.reference;
    largest_error = std::max(largest_error, part.largest_error);
    largest_reference = std::max(largest_reference, part.largest_reference);
    return *this;
  }

  [[nodiscard]] Errors relative() const {
    // A maximum drops a NaN, but the sum keeps it.
    if (!std::isfinite(error)) return {INFINITY, INFINITY};
    if (error == 0) return {};
    return {std::sqrt(error / reference), std::sqrt(largest_error / largest_reference)};
  }
};

}  // namespace weft
