#include "nufft/gridder.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <set>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "nufft/crowds.hpp"

namespace weft::nufft {
namespace {

template <class Real>
std::unique_ptr<Buffer> split_in_two(const Device& device, const std::array<long double, 3>& values) {
  std::vector<Real> parts;
  for (const long double value : values) {
    parts.push_back(static_cast<Real>(value));
    parts.push_back(static_cast<Real>(value - parts.back()));
  }
  return upload_table(device, parts);
}

Index keys_for(const Design& design, const Frame& frame) {
  const Tile tile = tile_of(design);
  const Index reach = design.window.width - 1;
  const Index keys = frame.padded[0] * ceil_div(frame.padded[1], design.axes() == 3 ? tile.y - reach : 1) *
                     ceil_div(frame.padded[2], tile.x - reach);
  if (keys >= kMostPoints - design.window.width)
    fail<UsageError>("A rank's part of the grid of {} is too large to sort points in. Use more ranks.",
                     format_shape(design.grid));
  return keys;
}

}  // namespace

Frame::Frame(const Device& device, const Design& design, const std::vector<Box>& boxes, int rank) {
  const Shape ghosts = design.ghosts();
  const Box own = with_ghosts(boxes[rank], ghosts);
  std::vector<std::int32_t> table{1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0};
  std::array<long double, 3> cells_per_radian{};
  std::vector<std::int32_t> all_cuts;
  std::vector<Index> pencils(boxes.size());
  Index pencil_count = 1;
  for (int axis = 0; axis < design.axes(); ++axis) {
    std::set<Index> starts;
    for (const Box& box : boxes) {
      if (box.size() > 0) starts.insert(box.start[axis]);
    }
    for (std::size_t i = 0; i < boxes.size(); ++i)
      pencils[i] =
          pencils[i] * std::ssize(starts) + std::distance(starts.begin(), starts.find(boxes[i].start[axis]));
    pencil_count *= std::ssize(starts);

    const std::size_t slot = axis == design.axes() - 1 ? 2 : axis;
    padded.at(slot) = own.shape[axis];
    const std::array<Index, 5> row{design.grid[axis], -own.start[axis] - (design.window.width - 1) / 2,
                                   own.shape[axis], std::ssize(starts), std::ssize(all_cuts)};
    std::ranges::copy(row, &table[slot * row.size()]);
    all_cuts.insert(all_cuts.end(), starts.begin(), starts.end());
    // The grid's forward transform has the sign -1.
    cells_per_radian.at(slot) =
        -design.transform.sign * design.grid[axis] / (2 * std::numbers::pi_v<long double>);
  }
  std::vector<std::int32_t> ranks(pencil_count);
  for (std::int32_t i = 0; i < std::ssize(boxes); ++i) {
    if (boxes[i].size() > 0) ranks.at(pencils[i]) = i;
  }
  numbers = upload_table(device, table);
  scales = is_double(design.transform.element) ? split_in_two<double>(device, cells_per_radian)
                                               : split_in_two<float>(device, cells_per_radian);
  cuts = upload_table(device, all_cuts);
  owners = upload_table(device, ranks);
}

void check_usable(const std::vector<std::int32_t>& counts) {
  if (counts.back() > 0)
    fail<UsageError>("{} of the points {} a coordinate that is NaN, infinite, or beyond +-1e9.",
                     counts.back(), counts.back() == 1 ? "has" : "have");
}

Gridder::Gridder(const Device& device, const Design& design, const Frame& frame)
    : frame_(frame),
      design_(design),
      keys_(keys_for(design, frame)),
      kernels_(device, grid_kernels(design, limits_of(device))) {}

Bytes Gridder::bytes_for(const Design& design, Index points) {
  return points * (design.axes() * (bytes_of(real_of(design.transform.element)) + Frame::kCountBytes) +
                   Frame::kCountBytes) +
         Crowds::most_bytes(design, points);
}

std::vector<std::int32_t> Gridder::count(const Coordinates& points, Stream stream) const {
  std::vector<std::int32_t> counts(keys_ + 1);
  frame_.launch(kernels_, sorting, points, counts, false, stream, Address(), Address(), Address());
  check_usable(counts);
  return counts;
}

void Gridder::sort(const Coordinates& points, std::vector<std::int32_t> counts, Stream stream) {
  Driver& driver = driver_of(kernels_.device());
  corners_ = driver.allocate(points.count * design_.axes() * Frame::kCountBytes);
  fractions_ = driver.allocate(points.count * design_.axes() * bytes_of(real_of(design_.transform.element)));
  origins_ = driver.allocate(points.count * Frame::kCountBytes);
  const Crowds crowds(design_, limits_of(kernels_.device()), counts);
  tile_count_ = std::ssize(crowds.members);
  tile_of_run_ = upload_table(kernels_.device(), crowds.tile_of_run);
  members_ = upload_table(kernels_.device(), crowds.members);
  tiles_ = upload_table(kernels_.device(),
                        std::vector<std::byte>(tile_count_ * Crowds::tile_cells(design_) * kCrowdCellBytes));
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0);
  frame_.launch(kernels_, sorting, points, counts, true, stream, corners_, fractions_, origins_);
  count_ = points.count;
}

void Gridder::drop_points() {
  count_ = tile_count_ = 0;
  for (std::unique_ptr<Buffer>* buffer :
       {&corners_, &fractions_, &origins_, &tile_of_run_, &members_, &tiles_})
    buffer->reset();
}

void Gridder::spread(Address values, Address grid, Stream stream) const {
  kernels_.launch(spreading, stream, ceil_div(count_, run_length(design_)) * kernels_.threads(spreading),
                  frame_.numbers, corners_, fractions_, origins_, count_, values, grid, tile_of_run_, tiles_);
  kernels_.launch(adding_crowds, stream, tile_count_ * Crowds::tile_cells(design_), frame_.numbers, corners_,
                  count_, members_, tiles_, tile_count_, grid);
}

void Gridder::interpolate(Address grid, Address values, Stream stream) const {
  kernels_.launch(interpolating, stream,
                  ceil_div(count_, run_length(design_)) * kernels_.threads(interpolating), frame_.numbers,
                  corners_, fractions_, origins_, count_, values, grid);
}

}  // namespace weft::nufft
