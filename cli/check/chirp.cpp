#include "cli/check/chirp.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace weft::cli {
namespace {

using Complex = std::complex<double>;

// exp(iπ numerator/n). The numerator is reduced as a whole number, so long axes lose no accuracy.
Complex phase(Index numerator, Index n) {
  return std::polar(1.0,
                    std::numbers::pi * static_cast<double>(numerator % (2 * n)) / static_cast<double>(n));
}

// The product over the three axes of `factor(index, shift, length)`.
template <class Factor>
std::vector<std::complex<float>> outer_product(const Chirp& chirp, const Box& box, Factor factor) {
  std::array<std::vector<Complex>, 3> factors;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index i = 0; i < box.shape[axis]; ++i)
      factors.at(axis).push_back(
          factor(box.start[axis] + i, chirp.seed + 5 * Index{axis}, chirp.shape[axis]));
  }
  std::vector<std::complex<float>> values;
  values.reserve(box.size());
  for (const Complex z : factors[0]) {
    for (const Complex y : factors[1]) {
      for (const Complex x : factors[2]) values.emplace_back(z * y * x);
    }
  }
  return values;
}

}  // namespace

std::vector<std::complex<float>> Chirp::values(const Box& box) const {
  return outer_product(*this, box, [](Index j, Index s, Index n) { return phase((j + s) * (j + s), n); });
}

std::vector<std::complex<float>> Chirp::spectrum(const Box& box) const {
  return outer_product(*this, box, [](Index k, Index s, Index n) {
    return std::sqrt(static_cast<double>(n)) * phase(1, 4) * phase(2 * k * s - k * k, n);
  });
}

double largest_error(std::span<const std::complex<float>> found,
                     std::span<const std::complex<float>> expected) {
  double largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(Complex(found[i]) - Complex(expected[i])) / std::abs(expected[i]);
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

}  // namespace weft::cli
