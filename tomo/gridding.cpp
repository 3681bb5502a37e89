#include "tomo/gridding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "core/arithmetic.hpp"
#include "core/hex_float.hpp"
#include "nufft/kaiser_bessel.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

using std::numbers::pi;

// Its weights fall to 0 at the edge, so rounding there cannot make the two directions differ.
constexpr nufft::KaiserBessel kWindow{kTaps, 11.3};
constexpr double kWeightError = 2e-6;
constexpr Index kSpareColumns = 8;

// 4, 5, 6 or 7 times a power of 2, from 16 up: lengths with large radices.
Index round_length(double least) {
  Index step = 4;
  while (static_cast<double>(8 * step) < least) step *= 2;
  return std::max<Index>(16, round_up(static_cast<Index>(std::ceil(least)), step));
}

// Finite even along an axis, where a product with 0 must stay 0.
float inverse_of(float step) { return std::clamp(1 / step, -1e12F, 1e12F); }

}  // namespace

Index grid_length(Index values) { return round_length(1.5 * static_cast<double>(values)); }

double weight_at(double distance) {
  return static_cast<double>(kWindow.at(distance) - kWindow.at(kTaps / 2.0));
}

std::vector<float> gains_for(Index values, Index cells) {
  std::vector<float> gains;
  for (Index x = -(values / 2); std::ssize(gains) < values; ++x)
    gains.push_back(static_cast<float>(
        1 / kWindow.stepless_spectrum(static_cast<double>(x) / static_cast<double>(cells))));
  return gains;
}

Gridding::Gridding(const Geometry& geometry, std::optional<Index> row_period)
    : angles(std::ssize(geometry.angles)),
      columns(geometry.columns),
      width(slice_width_of(geometry)),
      center(axis_column(geometry)),
      side(grid_length(width)),
      sectors(std::clamp<Index>(4 * angles, 64, 1 << 16)),
      has_planes(row_period) {
  const double longer_side = std::max(center, static_cast<double>(columns - 1) - center);
  const double corner = static_cast<double>(std::max(width, columns)) / std::numbers::sqrt2;
  length = round_length(longer_side + corner + kSpareColumns);
  if (row_period)
    offset = static_cast<float>(std::sin(geometry.tilt) * static_cast<double>(length) /
                                static_cast<double>(*row_period));
}

Bytes Gridding::table_bytes() const {
  return angles * Bytes{sizeof(Ray)} + (angles + sectors) * Bytes{sizeof(std::int32_t)} +
         (length + 2 + width) * Bytes{sizeof(float)};
}

Macros weight_macros() {
  std::string sum;
  const std::vector<double> coefficients = kWindow.stepless_polynomial(kWeightError);
  for (const double coefficient : coefficients | std::views::reverse) {
    const std::string term = hex_float(static_cast<float>(coefficient)) + 'f';
    sum = sum.empty() ? term : fmt::format("fma({}, t, {})", sum, term);
  }
  // One rounding in k step - cell keeps the distance exact far from the origin too.
  return {{"TAPS", std::to_string(kTaps)},
          {"NEARNESS_AT(distance)", "fmax(fma(distance, (distance) * (-8.0f / (TAPS * TAPS)), 1.0f), -1.0f)"},
          {"NEARNESS(k, step, cell)", "NEARNESS_AT(fma((float)(k), step, -(float)(cell)))"},
          {"WEIGHT(t)", fmt::format("({} * (t + 1))", sum)}};
}

GriddingTables::GriddingTables(const Gridding& gridding, std::span<const double> angles)
    : gains(gains_for(gridding.width, gridding.side)) {
  const auto side = static_cast<double>(gridding.side);
  const auto length = static_cast<double>(gridding.length);

  // Rows run downwards, so a line's direction in the grid is minus its angle.
  const double turn = gridding.has_planes ? kWholeTurn : kHalfTurn;
  std::vector<std::pair<double, std::int32_t>> sorted;
  for (const double angle : angles) sorted.emplace_back(wrapped(-angle, turn), sorted.size());
  std::ranges::sort(sorted);
  for (const auto& [direction, position] : sorted) {
    const auto across = static_cast<float>(std::cos(angles[position]) * side / length);
    const auto down = static_cast<float>(-std::sin(angles[position]) * side / length);
    rays.push_back({{across, down}, {inverse_of(across), inverse_of(down)}});
    order.push_back(position);
  }
  for (Index sector = 0; sector < gridding.sectors; ++sector) {
    const double start = turn * static_cast<double>(sector) / static_cast<double>(gridding.sectors);
    const auto first = std::ranges::lower_bound(sorted, std::pair(start, 0));
    sector_starts.push_back(static_cast<std::int32_t>(first - sorted.begin()));
  }

  for (Index k = 0; k <= gridding.length / 2; ++k)
    shifts.emplace_back(std::polar(1 / length, -2 * pi * static_cast<double>(k) * gridding.center / length));
}

}  // namespace weft::tomo
