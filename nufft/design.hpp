#pragma once

#include <weftfft/nufft.hpp>

#include "device/limits.hpp"
#include "graph/gridding.hpp"
#include "nufft/kaiser_bessel.hpp"

// Type 1 spreads each value over the nearest cells of a periodic grid, transforms that, keeps the lowest
// modes, and divides them by the window's spectrum. Type 2 takes the adjoints of these steps. Nothing here
// touches a device.
namespace weft::nufft {

/// Cells are counted in 32 bits along each axis, and so are the points of one rank.
inline constexpr Index kMostModes = Index{1} << 28;
inline constexpr Index kMostPoints = (Index{1} << 31) - 1;

/// The fewest terms that a thread adds to a cell at a time.
inline constexpr Index kShortestRun = 64;

/// One way to compute a transform. It is the same on all ranks.
struct Design {
  /// Checked.
  NonuniformTransform transform{};
  Shape grid{};
  KaiserBessel window{};

  [[nodiscard]] int axes() const { return static_cast<int>(grid.size()); }
  [[nodiscard]] Shape ghosts() const;
  [[nodiscard]] Gridding gridding() const { return {transform.order == ModeOrder::centered}; }
  /// From the grid to the modes, with the formulas that divide by the window's spectrum.
  [[nodiscard]] Transform grid_transform() const;
  [[nodiscard]] TransformFormulas corrections() const;
  /// How many times more that division scales the highest mode up than the lowest, along one axis.
  [[nodiscard]] double amplification(int axis) const;
  /// The relative L2 error of the modes, if each cell that a point reaches is off by one step of the
  /// precision.
  [[nodiscard]] double rounding_error() const;
};

/// Throws UsageError for what is out of range.
NonuniformTransform checked(NonuniformTransform transform);

/// "64x64 cf32 non-uniform transform (tolerance 1e-05)"
std::string describe(const NonuniformTransform& transform);

/// Those that meet the tolerance, the fastest for so many points first. Throws UsageError if there is none.
std::vector<Design> designs_for(const NonuniformTransform& transform, Index points);

}  // namespace weft::nufft
