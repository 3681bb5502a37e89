#include "nufft/crowds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/element.hpp"
#include "nufft/kernels.hpp"

namespace weft::nufft {
namespace {

// So many whole runs of one key are a crowd. An addition may cost half a step of the precision, and several
// keys reach a cell.
Index fewest_runs(const Design& design) {
  return static_cast<Index>(std::clamp(design.transform.tolerance / design.rounding_error() / 4, 8.0, 1e9));
}

}  // namespace

Crowds::Crowds(const Design& design, const Limits& limits, std::span<const std::int32_t> counts) {
  const Index length = run_length(design);
  const Index fewest = fewest_runs(design);
  const bool are_tiles_wider = limits.has_f64 && limits.adds_doubles && !is_double(design.transform.element);
  tile_of_run.assign(ceil_div(std::reduce(counts.begin(), counts.end(), Index{0}), length), -1);
  Index start = 0;
  for (const Index count : counts) {
    start += count;
    if (count < fewest * length) continue;
    const Index first = ceil_div(start - count, length);
    const Index runs = start / length - first;
    // In the grid's own precision, the error is least where the tiles are as many as the runs of each.
    const Index tiles =
        are_tiles_wider ? 1 : std::clamp<Index>(std::lrint(std::sqrt(runs)), 1, count / length / fewest);
    for (Index run = 0; run < runs; ++run)
      tile_of_run[first + run] = static_cast<std::int32_t>(std::ssize(members) + run % tiles);
    members.insert(members.end(), tiles, static_cast<std::int32_t>(first * length));
  }
}

Index Crowds::tile_cells(const Design& design) {
  const Tile tile = tile_of(design);
  return tile.z * tile.y * tile.x;
}

Bytes Crowds::most_bytes(const Design& design, Index points) {
  constexpr Bytes kEntry = sizeof(std::int32_t);
  const Index runs = ceil_div(points, run_length(design));
  return runs * kEntry + runs / fewest_runs(design) * (kEntry + tile_cells(design) * kCrowdCellBytes);
}

}  // namespace weft::nufft
