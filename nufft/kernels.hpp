#pragma once

#include "device/kernel_set.hpp"
#include "nufft/design.hpp"

namespace weft::nufft {

/// The sorted points that one block spreads or interpolates.
inline constexpr Index kRun = 512;

/// The positions among the sources.
enum GridKernel { sorting, spreading, interpolating };
enum RouteKernel { routing, moving };

/// The cells that a block spreads into at a time.
struct Tile {
  Index y;
  Index x;
  Index rows_of_thread;
};

Tile tile_of(const Design& design);

/// They depend on the window and the precision, and on no size. The first throws UsageError if the device's
/// blocks are too small.
std::vector<KernelSource> grid_kernels(const Design& design, const Limits& limits);
std::vector<KernelSource> route_kernels(const Design& design, const Limits& limits);

}  // namespace weft::nufft
