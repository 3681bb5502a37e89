#pragma once

#include "device/kernel_set.hpp"
#include "nufft/design.hpp"

namespace weft::nufft {

/// The positions among the sources.
enum GridKernel { sorting, spreading, interpolating, adding_crowds };
enum RouteKernel { routing, moving };

/// The cells that a block spreads into at a time.
struct Tile {
  Index y;
  Index x;
  Index rows_of_thread;
  Index z;
};

Tile tile_of(const Design& design);

/// The sorted points that one block spreads or interpolates.
Index run_length(const Design& design);

/// They depend on the window and the precision, and on no size. The first throws UsageError if the device's
/// blocks are too small.
std::vector<KernelSource> grid_kernels(const Design& design, const Limits& limits);
std::vector<KernelSource> route_kernels(const Design& design, const Limits& limits);

}  // namespace weft::nufft
