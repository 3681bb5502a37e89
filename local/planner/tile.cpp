#include "local/planner/tile.hpp"

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/method.hpp"
#include "local/planner/tile_layout.hpp"

namespace weft {
namespace {

// What a GPU keeps of its shared memory for each block.
constexpr Bytes kSharedOverhead = 1_KiB;
// A thread with fewer points has too few loads in flight.
constexpr Index kFewestPoints = 8;
// A multiprocessor with fewer threads cannot hide their waits.
constexpr Index kFewestThreads = 512;
// Each of a multiprocessor's four parts has its own registers, and gives them to whole warps in eights.
constexpr Index kThreadStep = 4 * kWarp;
constexpr Index kRegisterStep = 8;
constexpr Index kMostRegisters = 255;
// Two or three such blocks fit a multiprocessor, and leave it some cache.
constexpr Bytes kBlockInCluster = 64_KiB;

Shape items_of(const TileRequest& request) { return item_points(request.radices, request.has_paired_stage); }

Index largest_item(const TileRequest& request) { return std::ranges::max(items_of(request)); }

// How many threads that hold so many points fit a multiprocessor.
Index threads_holding(Index points, Index item, Element precision, const Limits& limits) {
  const Index registers = round_up(registers_for(points, item, precision), kRegisterStep);
  return limits.registers_per_unit / registers / kThreadStep * kThreadStep;
}

Index threads_with_one_item(const TileRequest& request, const Limits& limits) {
  return threads_holding(largest_item(request), largest_item(request), request.precision, limits);
}

// What a multiprocessor's threads can hold. They need the other half of their registers for the work.
Index points_in_registers(const TileRequest& request, const Limits& limits) {
  return Index{limits.registers_per_unit} * 4 / 2 / request.point_bytes();
}

// How many such tiles have room for their points on one multiprocessor.
Index tiles_on_unit(const Tile& tile, const TileRequest& request, const Limits& limits) {
  const Index by_shared = limits.shared_bytes_per_unit / (tile.shared_bytes + kSharedOverhead);
  if (tile.slices == 1) return by_shared;
  return std::min(by_shared, points_in_registers(request, limits) / (tile.lines * request.length()));
}

// The lines that fill a run of memory at this end.
Index lines_in_run(const TileEnd& end, Bytes run) {
  return is_wide(end) ? run / bytes_of(end.element) : end.neighbours;
}

Index lines_in_run(const TileRequest& request, Bytes run) {
  return std::max(lines_in_run(request.load, run), lines_in_run(request.store, run));
}

// The count that leaves the fewest threads idle over all the stages.
Index choose_threads(const TileRequest& request, const Tile& tile, const Limits& limits) {
  const Index points = tile.lines * request.length() / tile.cluster;
  const Index step = std::min<Index>(kWarp, limits.threads_per_block);
  const Index blocks = std::clamp<Index>(tiles_on_unit(tile, request, limits), 1, limits.blocks_together);
  const Index by_registers = threads_with_one_item(request, limits) / blocks;
  const Index most = std::max(step, std::min<Index>(limits.threads_per_block, by_registers) / step * step);

  std::pair best(std::numeric_limits<Index>::max(), step);
  for (const Index candidate : items_of(request)) {
    const Index rounds = std::max(ceil_div(points / candidate, most), kFewestPoints / candidate);
    const Index threads = round_up(ceil_div(points / candidate, rounds), step);
    best = std::min(best, {slots_for(items_of(request), points, threads), threads});
  }
  return best.second;
}

Index preferred_lines(const TileRequest& request, const Limits& limits) {
  const Index width = lines_in_run(request, kFullRun);
  const Index points = limits.preferred_threads * std::max(largest_item(request), kFewestPoints);
  return std::min(request.lines, round_up(std::max<Index>(1, points / request.length()), width));
}

bool fits(const Tile& tile, const TileRequest& request, const Limits& limits) {
  const Index points = tile.lines / tile.slices * request.length() / tile.cluster;
  return tile.shared_bytes <= limits.shared_bytes &&
         (tile.shared_bytes == 0 || points <= block_capacity(request.precision, limits));
}

// A staged tile waits in registers while shared memory changes hands, and a sliced one all the time.
Tile tile_of_lines(const TileRequest& request, Index lines, const Limits& limits) {
  const bool fits_registers = lines * request.length() <= points_in_registers(request, limits);
  Tile tile = lay_out(request, lines, fits_registers);
  // A thread of a sliced tile keeps its line.
  const bool may_slice = request.has_only_stages && fits_registers &&
                         std::min<Index>(kWarp, limits.threads_per_block) % lines == 0;
  for (Index slices = 2;
       may_slice && slices <= std::min(limits.most_slices, lines) && !fits(tile, request, limits);
       slices *= 2)
    tile = lay_out_in_slices(request, lines, slices);
  return tile;
}

// As many lines as are preferred, or fewer to leave room for other blocks.
Tile sociable_tile(const TileRequest& request, const Limits& limits) {
  for (Index lines = preferred_lines(request, limits);; lines = ceil_div(lines, 2)) {
    lines = round_up(lines, request.lines_together);
    const Tile tile = tile_of_lines(request, lines, limits);
    if (fits(tile, request, limits) &&
        (tiles_on_unit(tile, request, limits) >= limits.blocks_together ||
         lines <= std::max(request.lines_together, lines_in_run(request, limits.narrowest_run))))
      return tile;
    if (lines == request.lines_together) return lay_out(request, lines, false);
  }
}

// Doubles the columns up to a full run, and past that while each butterfly of the first stage keeps a thread.
Tile widened(Tile tile, const TileRequest& request, const Limits& limits) {
  constexpr Index kFewestBlocks = 256;
  const Index item = largest_item(request);
  const Index most_threads =
      std::min<Index>(limits.threads_per_block, threads_with_one_item(request, limits));
  const Index in_one_round = most_threads / (request.length() / item);
  const Index most = std::min({lines_in_run(request, limits.widest_run), request.lines / kFewestBlocks,
                               std::max(lines_in_run(request, kFullRun), in_one_round)});
  while (2 * tile.lines <= most) {
    const Tile wider = tile_of_lines(request, 2 * tile.lines, limits);
    if (!fits(wider, request, limits)) break;
    tile = wider;
  }
  return tile;
}

std::optional<Tile> tile_of_cluster(const TileRequest& request, Index lines, Index cluster,
                                    const Limits& limits) {
  if (!request.has_only_stages || cluster > limits.largest_cluster) return {};
  const std::optional<Tile> tile = lay_out_in_cluster(request, lines, cluster);
  return tile && fits(*tile, request, limits) ? tile : std::nullopt;
}

// Where one block holds fewer columns than fill the banks of its shared memory, a cluster holds that many.
Tile clustered(Tile tile, const TileRequest& request, const Limits& limits) {
  const Index lines = kFullRun / request.point_bytes();
  if (tile.lines >= lines || request.lines < lines) return tile;
  for (Index cluster = 2; cluster <= limits.largest_cluster; ++cluster) {
    tile = tile_of_cluster(request, lines, cluster, limits).value_or(tile);
    if (tile.cluster > 1 && tile.shared_bytes <= kBlockInCluster) break;
  }
  return tile;
}

std::optional<Tile> given_tile(const TileRequest& request, const Limits& limits) {
  if (!request.block) return {};
  const auto [threads, lines, cluster] = *request.block;
  std::optional<Tile> tile =
      cluster > 1 ? tile_of_cluster(request, lines, cluster, limits) : tile_of_lines(request, lines, limits);
  if (!tile || !fits(*tile, request, limits)) return {};
  tile->threads = threads;
  return tile;
}

Tile own_tile(const TileRequest& request, const Limits& limits) {
  Tile tile = sociable_tile(request, limits);
  if (request.is_light && limits.widest_run > 0)
    tile = clustered(widened(tile, request, limits), request, limits);
  tile.threads = choose_threads(request, tile, limits);
  return tile;
}

}  // namespace

Index TileRequest::length() const { return product(radices) + extra_points; }

Bytes TileRequest::point_bytes() const { return bytes_of(complex_of(precision)); }

bool is_wide(const TileEnd& end) { return end.neighbours * bytes_of(end.element) >= kShortestRun; }

Shape item_points(Shape radices, bool has_paired_stage) {
  if (has_paired_stage) radices.back() *= 2;
  return radices;
}

Index slots_for(const Shape& item_points, Index points, Index threads) {
  Index slots = 0;
  for (const Index item : item_points) slots += round_up(points / item, threads) * item;
  return slots;
}

// The points, a quarter more for a butterfly, and some for addresses. In f64, compilers spill unless all
// butterflies have that quarter.
Index registers_for(Index points, Index item, Element precision) {
  const Index words = bytes_of(complex_of(precision)) / 4;
  return std::min(words * points + words * (is_double(precision) ? points : item) / 4 + 24, kMostRegisters);
}

Index registers_of_each(Index threads, const Limits& limits) {
  const Index share =
      limits.registers_per_unit / round_up(threads, kThreadStep) / kRegisterStep * kRegisterStep;
  return std::clamp(share, kRegisterStep, kMostRegisters);
}

Tile choose_tile(const TileRequest& request, const Limits& limits) {
  const std::optional<Tile> given = given_tile(request, limits);
  Tile tile = given ? *given : own_tile(request, limits);
  const auto blocks_holding = [&](Index points, Index item) {
    return threads_holding(points, item, request.precision, limits) / tile.threads;
  };
  const Index item = largest_item(request);
  const Index rounds = given || tile.slices > 1
                           ? ceil_div(tile.lines * request.length() / item, tile.threads * tile.cluster)
                           : 1;
  // Compilers keep the twiddles of the way there for the way back, and spill if they lack the registers.
  const Index there_and_back = blocks_holding(2 * item, 2 * item);
  Index by_registers = request.spectrum ? there_and_back : blocks_holding(rounds * item, item);
  if (request.is_convolution)
    by_registers = std::min(by_registers, std::max(there_and_back, ceil_div(kFewestThreads, tile.threads)));
  // Every GPU holds 1,024 threads and 16 blocks on a multiprocessor.
  tile.blocks_per_unit = std::max<Index>(
      1, std::min({by_registers, tiles_on_unit(tile, request, limits), 1024 / tile.threads, Index{16}}));
  return tile;
}

}  // namespace weft
