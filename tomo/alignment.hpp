#pragma once

#include <array>
#include <vector>

#include "core/interval.hpp"
#include "device/kernel_set.hpp"
#include "tomo/host_images.hpp"

namespace weft::tomo {

/// How a scan's images lie on the detector, where that is not upright and still.
struct Alignment {
  /// For each projection or for none: the pixels by which its image has moved to the right, and down.
  std::vector<std::array<double, 2>> shifts{};
  /// In radians, about the detector's middle. With a positive one, the axis's column grows with the row.
  double lean = 0;

  [[nodiscard]] bool moves_images() const { return lean != 0 || !shifts.empty(); }
  /// The rows above and below an aligned row that bear on it, for images of that shape.
  [[nodiscard]] Index reach(Index rows, Index columns) const;
  /// The column and the row on the detector of an aligned image's pixel.
  [[nodiscard]] std::array<double, 2> place(Index projection, const Images& image, Index row,
                                            Index column) const;
  /// From a whole image of that projection, by linear interpolation.
  [[nodiscard]] Row aligned_row(Index projection, const Images& image, Index row) const;
};

/// Aligns images on the device. Beyond their edges, the nearest pixel stands in.
class Aligner {
 public:
  /// The detector has `height` rows.
  Aligner(const Device& device, const Alignment& alignment, Index projections, Index height, Index columns);
  static Bytes device_bytes(Index projections) { return 2 * projections * Bytes{sizeof(float)}; }

  /// Queues the work for those rows of those projections.
  void apply(Address images, Interval projections, Interval rows, Address aligned) const;

 private:
  double lean_;
  Index height_;
  Index columns_;
  std::unique_ptr<Buffer> shifts_;
  KernelSet kernels_;
};

}  // namespace weft::tomo
