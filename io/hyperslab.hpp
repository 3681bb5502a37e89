#pragma once

#include <optional>
#include <vector>
#include <weftfft/types.hpp>

#include "io/hdf5.hpp"

// The selections that make up the mappings of a virtual dataset.
namespace weft {

/// Along each axis, `count` runs of `block` indices, which begin `stride` apart. On one axis the count or the
/// block may be H5S_UNLIMITED.
struct Hyperslab {
  std::vector<hsize_t> start;
  std::vector<hsize_t> stride;
  std::vector<hsize_t> count;
  std::vector<hsize_t> block;

  [[nodiscard]] std::optional<std::size_t> unlimited_axis() const;
  /// How many indices below `end` it selects on the unlimited axis.
  [[nodiscard]] Index selected_below(Index end) const;
  /// The parts that hold the first `indices` of the unlimited axis: the whole runs, and a last short one.
  [[nodiscard]] std::vector<Hyperslab> first(Index indices) const;
  /// Not for an unlimited one.
  [[nodiscard]] Box bounds() const;
};

Hyperslab hyperslab_of(const Box& box);

/// The first `most` of the boxes that make up a selection of hyperslabs.
std::vector<Box> selected_boxes(const hdf5::Handle& space, Index most);

/// The hyperslabs whose union is a space's selection. A selection of all stands for all of `shape`.
std::vector<Hyperslab> hyperslabs_of(const hdf5::Handle& space, const Shape& shape);

/// Combines a hyperslab with a space's selection.
void select(const hdf5::Handle& space, H5S_seloper_t operation, const Hyperslab& slab);

}  // namespace weft
