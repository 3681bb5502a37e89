#include "tomo/gridding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/arithmetic.hpp"
#include "core/hex_float.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

using std::numbers::pi;

constexpr double kHalfWidth = kTaps / 2.0;
constexpr double kBeta = 11.3;
constexpr int kOrder = 11;
constexpr Index kSpareColumns = 8;

// The weight is I0(beta sqrt(t)) - 1 with t = 1 - (distance / half width)^2, as a series in t whose first
// term is t^1. It falls to 0 at the edge, so rounding there cannot make the two directions differ.
std::array<float, kOrder> weight_series() {
  std::array<float, kOrder> series{};
  double term = 1 / std::cyl_bessel_i(0.0, kBeta);
  for (int power = 1; power <= kOrder; ++power) {
    term *= kBeta * kBeta / (4.0 * power * power);
    series.at(power - 1) = static_cast<float>(term);
  }
  return series;
}

// The weight's Fourier transform at a frequency in cycles per cell, by the midpoint rule.
double fading(const std::array<float, kOrder>& series, double frequency) {
  constexpr int kPoints = 64;
  double sum = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double place = (i + 0.5) / kPoints;
    const double t = 1 - place * place;
    double weight = 0;
    for (int power = kOrder; power > 0; --power) weight = (weight + series.at(power - 1)) * t;
    sum += weight * std::cos(2 * pi * frequency * place * kHalfWidth);
  }
  return sum * kTaps / kPoints;
}

// 4, 5, 6 or 7 times a power of 2, from 16 up: lengths with large radices.
Index round_length(double least) {
  Index step = 4;
  while (static_cast<double>(8 * step) < least) step *= 2;
  return std::max<Index>(16, round_up(static_cast<Index>(std::ceil(least)), step));
}

// Finite even along an axis, where a product with 0 must stay 0.
float inverse_of(float step) { return std::clamp(1 / step, -1e12F, 1e12F); }

}  // namespace

Gridding::Gridding(const Geometry& geometry)
    : angles(std::ssize(geometry.angles)),
      columns(geometry.columns),
      width(slice_width_of(geometry)),
      center(axis_column(geometry)),
      side(round_length(1.5 * static_cast<double>(width))),
      sectors(std::clamp<Index>(4 * angles, 64, 1 << 16)) {
  const double longer_side = std::max(center, static_cast<double>(columns - 1) - center);
  const double corner = static_cast<double>(std::max(width, columns)) / std::numbers::sqrt2;
  length = round_length(longer_side + corner + kSpareColumns);
}

Bytes Gridding::table_bytes() const {
  return angles * Bytes{sizeof(Ray)} + (angles + sectors) * Bytes{sizeof(std::int32_t)} +
         (length + 2 + width) * Bytes{sizeof(float)};
}

Macros weight_macros() {
  std::string sum = "0.0f";
  const std::array series = weight_series();
  for (int power = kOrder; power > 0; --power) {
    const std::string term = hex_float(series.at(power - 1)) + 'f';
    sum = power == kOrder ? term : fmt::format("fma({}, t, {})", sum, term);
  }
  // One rounding in k step - cell keeps the distance exact far from the origin too.
  return {{"TAPS", std::to_string(kTaps)},
          {"NEARNESS_AT(distance)", "fmax(fma(distance, (distance) * (-4.0f / (TAPS * TAPS)), 1.0f), 0.0f)"},
          {"NEARNESS(k, step, cell)", "NEARNESS_AT(fma((float)(k), step, -(float)(cell)))"},
          {"WEIGHT(t)", fmt::format("({} * t)", sum)}};
}

GriddingTables::GriddingTables(const Gridding& gridding, std::span<const double> angles) {
  const auto side = static_cast<double>(gridding.side);
  const auto length = static_cast<double>(gridding.length);

  // Rows run downwards, so a line's direction in the grid is minus its angle.
  std::vector<std::pair<double, std::int32_t>> sorted;
  for (const double angle : angles) sorted.emplace_back(wrapped(-angle, pi), sorted.size());
  std::ranges::sort(sorted);
  for (const auto& [direction, position] : sorted) {
    const auto across = static_cast<float>(std::cos(angles[position]) * side / length);
    const auto down = static_cast<float>(-std::sin(angles[position]) * side / length);
    rays.push_back({{across, down}, {inverse_of(across), inverse_of(down)}});
    order.push_back(position);
  }
  for (Index sector = 0; sector < gridding.sectors; ++sector) {
    const double start = pi * static_cast<double>(sector) / static_cast<double>(gridding.sectors);
    const auto first = std::ranges::lower_bound(sorted, std::pair(start, 0));
    sector_starts.push_back(static_cast<std::int32_t>(first - sorted.begin()));
  }

  for (Index k = 0; k <= gridding.length / 2; ++k)
    shifts.emplace_back(std::polar(1 / length, -2 * pi * static_cast<double>(k) * gridding.center / length));
  const std::array series = weight_series();
  for (Index x = -(gridding.width / 2); std::ssize(gains) < gridding.width; ++x)
    gains.push_back(static_cast<float>(1 / fading(series, static_cast<double>(x) / side)));
}

}  // namespace weft::tomo
