#include "io/holes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "io/pieces.hpp"

namespace weft {

using hdf5::check;
using hdf5::Handle;

FoundHoles find_unmapped(const Handle& dataset, const Box& box, const std::vector<Hyperslab>& filled,
                         const std::string& name, Index most) {
  if (box.shape.empty()) return {};
  const Handle unmapped = hdf5::space_of(dataset);
  const auto count = [&] { return check(H5Sget_select_npoints(unmapped.id())); };
  select(unmapped, H5S_SELECT_SET, hyperslab_of(box));
  for (const Hyperslab& slab : filled) {
    select(unmapped, H5S_SELECT_NOTB, slab);
    if (count() == 0) return {};
  }
  FoundHoles found{selected_boxes(unmapped, most)};
  found.description = fmt::format(
      "The virtual dataset {} has sources for only {} of its {} values. The first gap starts at [{}].", name,
      box.size() - count(), box.size(), fmt::join(found.boxes.front().start, ", "));
  return found;
}

FoundHoles find_unwritten(const Handle& dataset, const Box& box, const std::string& name, Index most) {
  const H5D_layout_t layout = hdf5::layout_in(hdf5::creation_list_of(dataset));
  if (layout == H5D_CONTIGUOUS && H5Dget_storage_size(dataset.id()) == 0)
    return {{box}, fmt::format("{} was never written.", name)};
  if (layout != H5D_CHUNKED) return {};
  const Handle space = hdf5::space_of(dataset);
  const Shape shape = hdf5::shape_of(space);
  const Shape chunk = hdf5::chunk_of(dataset);
  Index chunks = 1;
  Box needed;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    chunks *= ceil_div(shape[axis], chunk[axis]);
    needed.start.push_back(box.start[axis] / chunk[axis]);
    needed.shape.push_back(ceil_div(box.start[axis] + box.shape[axis], chunk[axis]) - needed.start[axis]);
  }
  hsize_t written = 0;
  check(H5Dget_num_chunks(dataset.id(), space.id(), &written));
  if (std::cmp_greater_equal(written, chunks)) return {};

  FoundHoles found;
  if (written == 0) found.boxes = {box};
  const Pieces each(needed, 1);
  std::vector<hsize_t> corner(shape.size());
  for (Index i = 0; written > 0 && i < each.count() && std::ssize(found.boxes) < most; ++i) {
    std::ranges::transform(each.at(i).box.start, chunk, corner.begin(), std::multiplies());
    // For a chunk that is not there, some versions of HDF5 fail and others give 0.
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset.id(), corner.data(), &bytes) < 0 || bytes == 0)
      found.boxes.push_back(intersection({Shape(corner.begin(), corner.end()), chunk}, box));
  }
  if (found.boxes.empty()) return {};
  found.description =
      fmt::format("Only {} of the {} chunks of {} were written. The first gap starts at [{}].", written,
                  chunks, name, fmt::join(found.boxes.front().start, ", "));
  return found;
}

}  // namespace weft
