#pragma once

#include <complex>
#include <cstdint>
#include <vector>
#include <weftfft/tomo.hpp>

#include "device/programs.hpp"

// A projection's spectrum is a line through the origin of the slice's. That spectrum is computed on a grid
// finer than the slice needs, and interpolated along the lines with Kaiser-Bessel weights.
//
// With a tilt, the same is done for each plane of the volume's spectrum along the axis. Planes are complex,
// and their lines pass the origin at a distance that grows from one plane to the next.
namespace weft::tomo {

/// The cells along each axis that one sample reaches. With a grid 1.5 times as fine, the error is about 1e-4.
inline constexpr int kTaps = 6;

/// The cells of a grid for so many values. The number is even.
Index grid_length(Index values);
/// Of a cell at that distance from a sample.
double weight_at(double distance);
/// For each of the values about cell 0 of a grid, what undoes the fading that the interpolation causes.
std::vector<float> gains_for(Index values, Index cells);

/// The sizes of a projector's transforms and tables.
struct Gridding {
  /// For planes, the period of the rows that they are the frequencies of.
  explicit Gridding(const Geometry& geometry, std::optional<Index> row_period = {});

  [[nodiscard]] Bytes table_bytes() const;

  Index angles;
  Index columns;
  /// Of a slice.
  Index width;
  double center;
  /// Of the grid. It is even.
  Index side;
  /// Of a padded projection. It is even, and so long that the slice's corners do not wrap onto the detector.
  Index length;
  /// The equal parts by which lines are looked up: of a half turn, or for planes of a whole one.
  Index sectors;
  bool has_planes;
  /// How far the lines of plane 1 pass from the origin, in steps along them.
  float offset = 0;
};

/// A line in the grid. Its sample k lies at k `step`.
struct Ray {
  std::array<float, 2> step;
  std::array<float, 2> inverse_step;
};

struct GriddingTables {
  GriddingTables(const Gridding& gridding, std::span<const double> angles);

  /// Sorted by direction.
  std::vector<Ray> rays;
  /// Each ray's position among the angles.
  std::vector<std::int32_t> order;
  /// For each sector, the rays that come before it.
  std::vector<std::int32_t> sector_starts;
  /// For each frequency, what moves a projection from column 0 to the centre, over the length.
  std::vector<std::complex<float>> shifts;
  /// For each row or column of a slice.
  std::vector<float> gains;
};

/// The weight of sample k at a cell, along one axis, is WEIGHT(NEARNESS(k, step, cell)).
Macros weight_macros();

}  // namespace weft::tomo
