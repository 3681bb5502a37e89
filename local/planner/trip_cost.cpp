#include "local/planner/trip_cost.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/tile_layout.hpp"

// The weights are fitted to times on an H100, those of fused kernels to ten blocks for each of 72 planes.
// They predict a time to about 8%, and pick a block that is 2% slower than the best on average.
namespace weft {
namespace {

double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

double excess(double value, double threshold) { return std::max(0.0, value - threshold); }

// 1 for columns of the shortest run, less for wider ones, and 0 for rows.
double narrowness(const PassPlan& plan) {
  const LineAccess& load = plan.lines.load;
  if (!has_columns(load) && !plan.method.is_long()) return 0;
  return ratio(kShortestRun, plan.kernels.front().tile.lines * bytes_of(load.element));
}

// Whether some of the runs at either end start within a sector of memory.
bool is_misaligned(const Lines& lines) {
  constexpr Bytes kSector = 32;
  return std::ranges::any_of(std::array{&lines.load, &lines.store}, [&](const LineAccess* end) {
    const Stride& between_runs = has_columns(*end) || end->across.empty() ? end->along : end->across.back();
    return between_runs.fixed * bytes_of(end->element) % kSector != 0;
  });
}

// This and the next are terms of the time's logarithm.
double cost_of_memory(const PassPlan& half) {
  const double if_misaligned = has_columns(half.lines.load) ? 0.045 : 0.11;
  return 0.19 * narrowness(half) + (is_misaligned(half.lines) ? if_misaligned : 0);
}

double cost_of_tile(const PassPlan& half, const Limits& limits) {
  const Tile& tile = half.kernels.front().tile;
  const Shape items = item_points(half);
  const Element precision = half.lines.precision();
  const Index points = tile.lines * product(items) / (half.has_paired_stage ? 2 : 1) / tile.cluster;
  const Index held = points_held(half, {tile.threads, tile.lines, tile.cluster});
  const double idle = ratio(slots_for(items, points, tile.threads), points * std::ssize(items)) - 1;
  double cost = 0.1 * ratio(16_KiB, points * bytes_of(complex_of(precision))) + 0.13 * idle +
                0.025 * static_cast<double>(items.size());
  if (tile.cluster > 1) cost += 0.095 + 0.01 * static_cast<double>(tile.cluster);
  // Further rounds are a loop if they hold too much.
  if (held > kLargestRadix) cost += 0.15;
  // A real line of odd length takes a complex FFT of all its points. With more than two stages, their traffic
  // in shared memory then sets the pace, and not the trip that fusion saves.
  if ((half.lines.kind == LineKind::r2c || half.lines.kind == LineKind::c2r) && !half.reduction.is_packed)
    cost += 0.06 * std::pow(excess(static_cast<double>(items.size()), 2), 2);
  // The work of a real transform takes registers beyond its points.
  if (half.lines.kind != LineKind::c2c) {
    const Index registers = registers_for(held, std::ranges::max(items), precision);
    cost +=
        0.29 * excess(ratio(registers, registers_of_each(tile.threads * tile.blocks_per_unit, limits)), 0.75);
  }
  return cost;
}

}  // namespace

double copies_alone(const PassPlan& plan) {
  const double misaligned = is_misaligned(plan.lines) ? 0.06 : 0;
  return static_cast<double>(plan.kernels.size()) + (0.16 + misaligned) * narrowness(plan) +
         0.02 * static_cast<double>(plan.kernels.front().tile.cluster);
}

double copies_fused(const Halves& halves, Bytes plane_bytes, const Limits& limits) {
  const Tile& block = halves[0].kernels.front().tile;
  const auto is_real = [](const PassPlan& half) {
    return !is_complex(half.lines.load.element) && !is_complex(half.lines.store.element);
  };
  // Blocks cover each other's waits, and so do threads.
  double logarithm = -0.31 + 0.55 * ratio(1, block.blocks_per_unit) +
                     (std::ranges::all_of(halves, is_real) ? 0.19 : 0.08) *
                         ratio(512, block.threads * block.blocks_per_unit);
  // Loads that are on their way need the part of the multiprocessor's cache that shared memory leaves.
  const Bytes shared = std::max(block.shared_bytes, halves[1].kernels.front().tile.shared_bytes);
  logarithm += 0.51 * excess(ratio(shared * block.blocks_per_unit, limits.shared_bytes_per_unit), 0.65);
  logarithm += 0.15 * excess(ratio(plane_bytes, limits.fusion_bytes), 0.4);
  for (const PassPlan& half : halves) logarithm += cost_of_memory(half) + cost_of_tile(half, limits);
  return std::exp(logarithm);
}

}  // namespace weft
