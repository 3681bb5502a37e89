#pragma once

#include <array>
#include <cstdint>

#include "nufft/kernels.hpp"

namespace weft::nufft {

/// Points on the device. A point's coordinate along each axis lies `stride` reals after that of the point
/// before.
struct Coordinates {
  std::vector<Address> axes{};
  Index count = 0;
  Index stride = 1;
};

/// The tables that kernels/frame.cl describes, for one of the ranks whose boxes these are.
class Frame {
 public:
  Frame(const Device& device, const Design& design, const std::vector<Box>& boxes, int rank);

  /// Either half of a counting sort by that kernel. `counts` has a number for each key and one more, and
  /// `rest` follows the arguments that sort.cl and route.cl share.
  template <class... Rest>
  void launch(const KernelSet& kernels, std::size_t kernel, const Coordinates& points,
              std::vector<std::int32_t>& counts, bool places, Stream stream, const Rest&... rest) const {
    const std::unique_ptr<Buffer> table = upload_table(kernels.device(), counts);
    const std::vector<Address>& axes = points.axes;
    kernels.launch(kernel, stream, points.count, numbers, scales, axes.front(), axes[axes.size() / 2],
                   axes.back(), points.stride, points.count, table, std::ssize(counts) - 1,
                   Index{places ? 1 : 0}, rest...);
    driver_of(kernels.device())
        .download(stream, counts.data(), table->address(), std::ssize(counts) * kCountBytes);
    driver_of(kernels.device()).finish(stream);
  }

  static constexpr Bytes kCountBytes = sizeof(std::int32_t);

  /// Of this rank's array, along z, y and x.
  std::array<Index, 3> padded{1, 1, 1};
  std::unique_ptr<Buffer> numbers;
  std::unique_ptr<Buffer> scales;
  std::unique_ptr<Buffer> cuts;
  /// The rank of each pencil.
  std::unique_ptr<Buffer> owners;
};

/// Throws UsageError if the first half of a sort has found points that are unusable.
void check_usable(const std::vector<std::int32_t>& counts);

/// Spreads values at points into one rank's padded box of the grid, and interpolates them from it.
class Gridder {
 public:
  /// The frame must outlive it.
  Gridder(const Device& device, const Design& design, const Frame& frame);

  /// What so many points take, and what a sort takes beside them for a while.
  [[nodiscard]] static Bytes bytes_for(const Design& design, Index points);
  [[nodiscard]] Bytes sorting_bytes() const { return (keys_ + 1) * Frame::kCountBytes; }

  /// The points of each key. It waits, and changes nothing. The points' cells lie in this rank's box.
  [[nodiscard]] std::vector<std::int32_t> count(const Coordinates& points, Stream stream) const;
  /// Takes the points that have those counts, and waits.
  void sort(const Coordinates& points, std::vector<std::int32_t> counts, Stream stream);
  void drop_points();

  /// The values are in the order of the coordinates. Spreading adds to the grid.
  void spread(Address values, Address grid, Stream stream) const;
  void interpolate(Address grid, Address values, Stream stream) const;
  [[nodiscard]] const KernelSet& kernels() const { return kernels_; }

 private:
  const Frame& frame_;
  Design design_;
  Index keys_;
  Index count_ = 0;
  /// For each sorted point: its first taps, where it lies within its cell, and its position among the
  /// coordinates.
  std::unique_ptr<Buffer> corners_;
  std::unique_ptr<Buffer> fractions_;
  std::unique_ptr<Buffer> origins_;
  /// As in Crowds, and the tiles, which are zeros between calls.
  Index tile_count_ = 0;
  std::unique_ptr<Buffer> tile_of_run_;
  std::unique_ptr<Buffer> members_;
  std::unique_ptr<Buffer> tiles_;
  KernelSet kernels_;
};

}  // namespace weft::nufft
