#include "local/planner/tile_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/element.hpp"

namespace weft {
namespace {

Index lanes_for(const TileEnd& end, Index lines) {
  return is_wide(end) ? lines : std::gcd(end.neighbours, lines);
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
  const Index butterflies = request.length() / request.radices.back();
  const Bytes start = tile.shared_bytes;
  const auto area_for = [&](const TileEnd& end) {
    const Bytes bytes = bytes_of(end.element);
    StagingArea area = staging_area(end, butterflies, tile.store_lanes, tile.lines);
    area.start = start / bytes;
    tile.shared_bytes =
        std::max(tile.shared_bytes, start + round_up(tile.lines * area.pitch * bytes, request.point_bytes()));
    return area;
  };
  if (request.spectrum) tile.spectrum = area_for(*request.spectrum);
  if (request.results) tile.results = area_for(*request.results);
}

}  // namespace

Tile lay_out(const TileRequest& request, Index lines, bool is_roomy) {
  const Index length = request.length();
  const Index first = request.radices.front();
  const Index last = request.is_convolution ? first : request.radices.back();
  const Bytes point = request.point_bytes();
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

Tile lay_out_in_slices(const TileRequest& request, Index lines, Index slices) {
  Tile tile = lay_out(request, lines / slices, true);
  tile.lines = tile.load_lanes = tile.store_lanes = lines;
  tile.slices = slices;
  return tile;
}

// The lines are interleaved, since stores into another block are fast only in runs.
std::optional<Tile> lay_out_in_cluster(const TileRequest& request, Index lines, Index cluster) {
  const Index first = request.radices.front();
  // Paired butterflies must lie in one block.
  const bool parts_pairs =
      request.has_paired_stage && (cluster > 2 || request.length() / request.radices.back() % 4 != 0);
  if (first % cluster != 0 || parts_pairs) return {};
  return Tile{.lines = lines,
              .cluster = cluster,
              .load_lanes = lines,
              .store_lanes = lines,
              .line_pitch = 1,
              .point_pitch = lines,
              .top_pitch = request.length() / first,
              .shared_bytes = lines * request.length() / cluster * request.point_bytes()};
}

}  // namespace weft
