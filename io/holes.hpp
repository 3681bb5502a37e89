#pragma once

#include <string>
#include <vector>

#include "io/hdf5.hpp"
#include "io/hyperslab.hpp"

// The parts of one dataset that hold no values of their own, which HDF5 reads as the fill value.
namespace weft {

struct FoundHoles {
  /// The first few, within the box that was searched.
  std::vector<Box> boxes{};
  /// For a message, if there are any.
  std::string description{};
};

/// Up to `most` of the parts of a virtual dataset that none of its mappings has `filled`.
FoundHoles find_unmapped(const hdf5::Handle& dataset, const Box& box, const std::vector<Hyperslab>& filled,
                         const std::string& name, Index most);

/// Up to `most` chunks that were never written. A detector's writer makes room for a whole scan first, and
/// leaves the rest unwritten when it is stopped.
FoundHoles find_unwritten(const hdf5::Handle& dataset, const Box& box, const std::string& name, Index most);

}  // namespace weft
