#pragma once

#include <cstdint>
#include <span>

#include "nufft/design.hpp"

// Each run of points adds to the grid once. Where thousands of runs meet in the same cells, their rounding
// errors would pass the tolerance. So the runs within such a crowd add to a tile of their own, in double
// precision if the device can, and the tiles are added to the grid afterwards.
namespace weft::nufft {

struct Crowds {
  /// `counts` has the points of each key.
  Crowds(const Design& design, const Limits& limits, std::span<const std::int32_t> counts);
  /// The most that the lists and the tiles take for so many points.
  static Bytes most_bytes(const Design& design, Index points);
  static Index tile_cells(const Design& design);

  /// Or -1 for a run that adds to the grid.
  std::vector<std::int32_t> tile_of_run;
  /// For each tile, one of its sorted points.
  std::vector<std::int32_t> members;
};

/// Room for a tile's cell in either precision.
inline constexpr Bytes kCrowdCellBytes = 2 * sizeof(double);

}  // namespace weft::nufft
