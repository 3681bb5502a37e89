#include "graph/cuts.hpp"

#include <algorithm>

#include "core/box.hpp"

namespace weft {
namespace {

// Whole sectors of memory, for any element. A store into part of a sector makes the device fetch the rest.
constexpr Index kGrain = 8;

// Cutting on grains pays only where every row starts on a grain, and strips are so wide that a grain more
// matters little.
Index grain_for(Index row, Index strips) {
  return row % kGrain == 0 && row / strips >= 4 * kGrain ? kGrain : 1;
}

}  // namespace

Box Cuts::piece(Box box, Index number) const {
  const int last = static_cast<int>(parts.size()) - 1;
  for (int axis = last; axis >= 0; --axis) {
    if (parts[axis] == 1) continue;
    const Index grain = axis == last ? grain_for(box.shape[axis], parts[axis]) : 1;
    const Partition grains{box.shape[axis] / grain, parts[axis]};
    box.start[axis] += grain * grains.start(number % parts[axis]);
    box.shape[axis] = grain * grains.size(number % parts[axis]);
    number /= parts[axis];
  }
  return box;
}

Cuts cut_along(const Shape& shape, const std::vector<int>& axes, Index wanted) {
  Cuts cuts{Shape(shape.size(), 1)};
  for (const int axis : axes) {
    cuts.parts[axis] = std::max<Index>(1, std::min(wanted, shape[axis]));
    wanted /= cuts.parts[axis];
  }
  return cuts;
}

Index overlapping_pieces(Bytes bytes, const Limits& limits) {
  return std::clamp<Index>(bytes / limits.least_chunk, 1, kOverlappingPieces);
}

}  // namespace weft
