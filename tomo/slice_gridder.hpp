#pragma once

#include <weftfft/local_plan.hpp>

#include "device/kernel_set.hpp"
#include "tomo/gridding.hpp"

namespace weft::tomo {

/// The slices whose sums one thread keeps in registers.
inline constexpr Index kMostSlices = 8;

/// The slices or planes that go through the transforms together.
struct SliceBatch {
  Gridding gridding;
  Index slices = 1;

  [[nodiscard]] Transform lines() const;
  [[nodiscard]] Transform grids() const;
  /// The real values in a line and in a row of a grid.
  [[nodiscard]] Index line_pitch() const {
    return gridding.has_planes ? 2 * gridding.length : gridding.length + 2;
  }
  [[nodiscard]] Index grid_pitch() const {
    return gridding.has_planes ? 2 * gridding.side : gridding.side + 2;
  }
  [[nodiscard]] Index lines_size() const { return slices * gridding.angles * line_pitch(); }
  [[nodiscard]] Index grids_size() const { return slices * gridding.side * grid_pitch(); }
  [[nodiscard]] Bytes largest_buffer() const;
  [[nodiscard]] Bytes bytes(Limits limits) const;
};

/// Between a batch of slices or planes and their sinograms. The two may share their memory.
class SliceGridder {
 public:
  /// Pitches count real values.
  struct Arrays {
    Address slices;
    Index slice_pitch = 0;
    Address sinograms;
    Index sinogram_pitch = 0;
    Index angle_pitch = 0;
    Index count = 0;
    /// The number of the first plane among all.
    Index first_plane = 0;
  };

  SliceGridder(const Device& device, const SliceBatch& batch, std::span<const double> angles);

  void project(const Arrays& arrays, Stream stream);
  void back_project(const Arrays& arrays, Stream stream);
  [[nodiscard]] const SliceBatch& batch() const { return batch_; }
  [[nodiscard]] const KernelSet& kernels() const { return kernels_; }

 private:
  SliceGridder(const Device& device, const SliceBatch& batch, const GriddingTables& tables);
  void copy_lines(std::size_t step, Index written, const Arrays& arrays, Stream stream) const;

  SliceBatch batch_;
  /// The real values in a pixel.
  Index parts_;
  std::unique_ptr<Buffer> rays_;
  std::unique_ptr<Buffer> order_;
  std::unique_ptr<Buffer> sector_starts_;
  std::unique_ptr<Buffer> shifts_;
  std::unique_ptr<Buffer> gains_;
  AnyArray lines_;
  AnyArray grids_;
  LocalPlan line_plan_;
  LocalPlan grid_plan_;
  KernelSet kernels_;
};

}  // namespace weft::tomo
