#pragma once

#include "graph/builder.hpp"
#include "graph/pipeline.hpp"

// The operations that make a transform non-uniform. Its input is then a periodic grid with ghost cells.
// Values at points are spread into that before the forward passes, and interpolated from it after the inverse
// ones.
namespace weft {

struct Gridding {
  /// Along each axis on which the transform drops modes, those that it keeps start with the most negative.
  bool centers_modes = false;
};

/// Adds to a transform's workload. `boxes` are all ranks' parts of the grid, and `peer_group_of` is
/// make_exchange()'s.
void add_gridding(Workload& workload, const Gridding& gridding, const Shape& grid, const Shape& ghosts,
                  const std::vector<Box>& boxes, int rank, const std::vector<int>& peer_group_of);

/// The tasks before the forward passes, and those after the inverse ones.
void add_spreading(GraphBuilder& builder, const HaloExchange& halo);
void add_interpolation(GraphBuilder& builder, const HaloExchange& halo);

}  // namespace weft
