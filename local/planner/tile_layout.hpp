#pragma once

#include "local/planner/tile.hpp"

// Where a tile's points lie in shared memory. These leave the threads to the caller.
namespace weft {

/// A cache line, and also the width of all the banks of shared memory.
inline constexpr Bytes kFullRun = 128;
/// Shorter runs of global memory waste bandwidth.
inline constexpr Bytes kShortestRun = 64;

/// Unless it is roomy, the tile does without what only steers speed.
Tile lay_out(const TileRequest& request, Index lines, bool is_roomy);

/// These two are for a request that has only stages.
Tile lay_out_in_slices(const TileRequest& request, Index lines, Index slices);
/// Nothing unless the stages can be dealt out to so many blocks.
std::optional<Tile> lay_out_in_cluster(const TileRequest& request, Index lines, Index cluster);

}  // namespace weft
