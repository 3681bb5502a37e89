#include "local/planner/tile.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/method.hpp"

namespace weft {
namespace {

// A cache line, and also the width of all the banks of shared memory.
constexpr Bytes kFullRun = 128;
// Shorter runs of global memory waste bandwidth.
constexpr Bytes kShortestRun = 64;
// What a GPU keeps of its shared memory for each block.
constexpr Bytes kSharedOverhead = 1_KiB;
// A thread with fewer points has too few loads in flight.
constexpr Index kFewestPoints = 8;
// A multiprocessor with fewer threads cannot hide their waits.
constexpr Index kFewestThreads = 512;

Bytes point_bytes(const TileRequest& request) { return bytes_of(complex_of(request.precision)); }

Index lanes_for(const TileEnd& end, Index lines) {
  return is_wide(end) ? lines : std::gcd(end.neighbours, lines);
}

// The lines that fill a run of memory at this end.
Index lines_in_run(const TileEnd& end, Bytes run) {
  return is_wide(end) ? run / bytes_of(end.element) : end.neighbours;
}

Index lines_in_run(const TileRequest& request, Bytes run) {
  return std::max(lines_in_run(request.load, run), lines_in_run(request.store, run));
}

// The least pitch from `size` up with which the threads of one access, `along` to a line, meet different
// banks.
Index padded_pitch(Index size, Index along, Bytes element_bytes) {
  const auto group =
      static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(along, 1))));
  if (group * element_bytes >= kFullRun) return size;
  return round_up(size + group, 2 * group) - group;
}

// In the second stage, a row's thread j reads at j % first * pitch + j / first. If the pitch is the inverse
// of `first` modulo the banks, that is j * pitch there, and no two meet. An even radix has no inverse.
Index conflict_free_pitch(Index size, Index first, Bytes point) {
  Index pitch = size | 1;
  while (first % 2 == 1 && pitch * first % (kFullRun / point) != 1) pitch += 2;
  return pitch;
}

Index threads_along(Index butterflies, Index lanes, Bytes element_bytes) {
  return std::min(butterflies, kFullRun / element_bytes / lanes);
}

bool wants_staging(const TileEnd& end, Index length, Index radix) {
  using enum TileEnd::Staging;
  if (end.staging == never || is_wide(end) || length == 1) return false;
  return end.staging == if_contiguous ||
         end.length * end.neighbours * bytes_of(end.element) < kShortestRun * radix;
}

StagingArea staging_area(const TileEnd& end, Index butterflies, Index lanes, Index lines) {
  const Bytes bytes = bytes_of(end.element);
  // Reals are picked at strides of two and four.
  const Index run = is_complex(end.element) ? 0 : kFullRun / bytes;
  const Index size = end.length + (run > 0 ? (end.length - 1) / run : 0);
  return {lines == 1 ? size : padded_pitch(size, threads_along(butterflies, lanes, bytes), bytes), run};
}

void add_shared_scratch(Tile& tile, const TileRequest& request) {
  const Index butterflies = product(request.radices) / request.radices.back();
  const Bytes start = tile.shared_bytes;
  const auto area_for = [&](const TileEnd& end) {
    const Bytes bytes = bytes_of(end.element);
    StagingArea area = staging_area(end, butterflies, tile.store_lanes, tile.lines);
    area.start = start / bytes;
    tile.shared_bytes =
        std::max(tile.shared_bytes, start + round_up(tile.lines * area.pitch * bytes, point_bytes(request)));
    return area;
  };
  if (request.spectrum) tile.spectrum = area_for(*request.spectrum);
  if (request.results) tile.results = area_for(*request.results);
}

// Unless it is roomy, the tile does without what only steers speed.
Tile lay_out(const TileRequest& request, Index lines, bool is_roomy) {
  const Index length = product(request.radices);
  const Index first = request.radices.front();
  const Index last = request.is_convolution ? first : request.radices.back();
  const Bytes point = point_bytes(request);
  const bool is_paired = request.paired_points > 0;
  const bool pairs_in_place = is_paired && request.keeps_order;
  Tile tile{.lines = lines,
            .load_lanes = lanes_for(request.load, lines),
            .store_lanes = lanes_for(request.store, lines)};

  if (request.radices.size() > 1) {
    const Index lanes = std::max(tile.load_lanes, tile.store_lanes);
    const bool may_pad = is_roomy && lanes == 1 && request.radices.size() > 2 && !pairs_in_place;
    tile.top_pitch = may_pad ? conflict_free_pitch(length / first, first, point) : length / first | 1;
    tile.line_pitch = tile.top_pitch * first;
    if (lines > 1)
      tile.line_pitch = padded_pitch(tile.line_pitch, threads_along(length / first, lanes, point), point);
  }
  if (is_roomy && wants_staging(request.load, length, first)) {
    tile.input = staging_area(request.load, length / first, tile.load_lanes, lines);
  }
  const Index first_run = length / first;
  const StagingArea in_stages{tile.line_pitch, tile.top_pitch > first_run ? first_run : 0,
                              tile.top_pitch - first_run, true};
  if (request.starts_paired && !tile.input) tile.pairs = in_stages;
  const TileEnd output =
      is_paired ? TileEnd{complex_of(request.precision), request.paired_points} : request.store;
  if (pairs_in_place) {
    tile.output = in_stages;
  } else if (is_paired || output.staging == TileEnd::Staging::always ||
             (is_roomy && wants_staging(output, length, last))) {
    tile.output = staging_area(output, length / last, tile.store_lanes, lines);
  }
  const Bytes line_bytes =
      std::max({tile.line_pitch * point, tile.input.pitch * bytes_of(request.load.element),
                tile.output.pitch * bytes_of(output.element)});
  tile.spare_start = ceil_div(lines * line_bytes, point);
  tile.shared_bytes = (tile.spare_start + lines * request.spare_points) * point;
  add_shared_scratch(tile, request);
  return tile;
}

// The count that leaves the fewest threads idle over all the stages.
Index choose_threads(const TileRequest& request, Index lines, Index blocks, const Limits& limits) {
  const Index points = lines * product(request.radices);
  const Index step = std::min<Index>(kWarp, limits.threads_per_block);
  const Index by_registers =
      limits.registers_per_unit / blocks / registers_for(request.radices.front(), request.precision);
  const Index most = std::max(step, std::min<Index>(limits.threads_per_block, by_registers) / step * step);

  std::pair best(std::numeric_limits<Index>::max(), step);
  for (const Index candidate : request.radices) {
    const Index rounds = std::max(ceil_div(points / candidate, most), kFewestPoints / candidate);
    const Index threads = round_up(ceil_div(points / candidate, rounds), step);
    best = std::min(best, {slots_for(request.radices, lines, threads), threads});
  }
  return best.second;
}

Index preferred_lines(const TileRequest& request, const Limits& limits) {
  const Index width = lines_in_run(request, kFullRun);
  const Index points = limits.preferred_threads * std::max(request.radices.front(), kFewestPoints);
  return std::min(request.lines, round_up(std::max<Index>(1, points / product(request.radices)), width));
}

// A staged tile waits in registers while shared memory changes hands.
Tile lay_out(const TileRequest& request, Index lines, const Limits& limits) {
  const Index stageable = Index{limits.registers_per_unit} * 4 / 2 / point_bytes(request);
  return lay_out(request, lines, lines * product(request.radices) <= stageable);
}

bool fits(const Tile& tile, const TileRequest& request, const Limits& limits) {
  return tile.shared_bytes <= limits.shared_bytes &&
         (tile.shared_bytes == 0 ||
          tile.lines * product(request.radices) <= block_capacity(request.precision, limits));
}

// As many lines as are preferred, or fewer to leave room for other blocks.
Tile sociable_tile(const TileRequest& request, const Limits& limits) {
  for (Index lines = preferred_lines(request, limits);; lines = ceil_div(lines, 2)) {
    lines = round_up(lines, request.lines_together);
    const Tile tile = lay_out(request, lines, limits);
    const bool leaves_room =
        limits.blocks_together * (tile.shared_bytes + kSharedOverhead) <= limits.shared_bytes_per_unit;
    if (fits(tile, request, limits) &&
        (leaves_room ||
         lines <= std::max(request.lines_together, lines_in_run(request, limits.narrowest_run))))
      return tile;
    if (lines == request.lines_together) return lay_out(request, lines, false);
  }
}

// Doubles the columns up to a full run, and past that while each butterfly of the first stage keeps a thread.
Tile widened(Tile tile, const TileRequest& request, const Limits& limits) {
  constexpr Index kFewestBlocks = 256;
  const Index first = request.radices.front();
  const Index most_threads = std::min<Index>(
      limits.threads_per_block, limits.registers_per_unit / registers_for(first, request.precision));
  const Index in_one_round = most_threads / (product(request.radices) / first);
  const Index most = std::min({lines_in_run(request, limits.widest_run), request.lines / kFewestBlocks,
                               std::max(lines_in_run(request, kFullRun), in_one_round)});
  while (2 * tile.lines <= most) {
    const Tile wider = lay_out(request, 2 * tile.lines, limits);
    if (!fits(wider, request, limits)) break;
    tile = wider;
  }
  return tile;
}

}  // namespace

bool is_wide(const TileEnd& end) { return end.neighbours * bytes_of(end.element) >= kShortestRun; }

// The points, a quarter more for their butterfly, and some for addresses.
Index registers_for(Index points, Element precision) {
  return std::min<Index>(points * bytes_of(complex_of(precision)) / 4 * 5 / 4 + 24, 255);
}

Index slots_for(const Shape& radices, Index lines, Index threads) {
  const Index points = lines * product(radices);
  Index slots = 0;
  for (const Index radix : radices) slots += round_up(points / radix, threads) * radix;
  return slots;
}

Tile choose_tile(const TileRequest& request, const Limits& limits) {
  Tile tile = request.block ? lay_out(request, request.block->lines, limits) : Tile{};
  const bool is_given = request.block && fits(tile, request, limits);
  if (!is_given) tile = sociable_tile(request, limits);
  if (!is_given && request.is_light && limits.widest_run > 0) tile = widened(tile, request, limits);

  const Index by_shared = limits.shared_bytes_per_unit / (tile.shared_bytes + kSharedOverhead);
  tile.threads = is_given ? request.block->threads
                          : choose_threads(request, tile.lines,
                                           std::clamp<Index>(by_shared, 1, limits.blocks_together), limits);
  const auto blocks_holding = [&](Index points) {
    return limits.registers_per_unit / (tile.threads * registers_for(points, request.precision));
  };
  // Compilers keep the twiddles of the way there for the way back, and spill if they lack the registers.
  const Index first = request.radices.front();
  const Index rounds = is_given ? ceil_div(tile.lines * product(request.radices) / first, tile.threads) : 1;
  Index by_registers = blocks_holding(request.spectrum ? 2 * first : rounds * first);
  if (request.is_convolution) {
    by_registers =
        std::min(by_registers, std::max(blocks_holding(2 * first), ceil_div(kFewestThreads, tile.threads)));
  }
  // Every GPU holds 1,024 threads and 16 blocks on a multiprocessor.
  tile.blocks_per_unit =
      std::max<Index>(1, std::min({by_registers, by_shared, 1024 / tile.threads, Index{16}}));
  return tile;
}

}  // namespace weft
