#include "io/hyperslab.hpp"

#include <algorithm>
#include <limits>

#include "core/box.hpp"

namespace weft {

using hdf5::check;
using hdf5::Handle;

std::optional<std::size_t> Hyperslab::unlimited_axis() const {
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED) return axis;
  }
  return {};
}

Index Hyperslab::selected_below(Index end) const {
  const std::size_t axis = unlimited_axis().value();
  const hsize_t length = std::max<hsize_t>(end, start[axis]) - start[axis];
  if (block[axis] == H5S_UNLIMITED) return static_cast<Index>(length);
  return static_cast<Index>(length / stride[axis] * block[axis] +
                            std::min(length % stride[axis], block[axis]));
}

std::vector<Hyperslab> Hyperslab::first(Index indices) const {
  const std::size_t axis = unlimited_axis().value();
  Hyperslab runs = *this;
  runs.count[axis] = indices / block[axis];
  Hyperslab rest = *this;
  rest.start[axis] += runs.count[axis] * stride[axis];
  rest.count[axis] = 1;
  rest.block[axis] = indices % block[axis];
  std::vector<Hyperslab> parts;
  if (runs.count[axis] > 0) parts.push_back(runs);
  if (rest.block[axis] > 0) parts.push_back(rest);
  return parts;
}

Box Hyperslab::bounds() const {
  Box box{.start = {start.begin(), start.end()}};
  for (std::size_t axis = 0; axis < start.size(); ++axis)
    box.shape.push_back(static_cast<Index>((count[axis] - 1) * stride[axis] + block[axis]));
  return box;
}

Hyperslab hyperslab_of(const Box& box) {
  const std::vector<hsize_t> ones(box.shape.size(), 1);
  return {{box.start.begin(), box.start.end()}, ones, ones, {box.shape.begin(), box.shape.end()}};
}

std::vector<Box> selected_boxes(const Handle& space, Index most) {
  const Index axes = std::ssize(hdf5::shape_of(space));
  const Index count = std::min<Index>(most, check(H5Sget_select_hyper_nblocks(space.id())));
  std::vector<hsize_t> corners(2 * axes * count);
  check(H5Sget_select_hyper_blocklist(space.id(), 0, count, corners.data()));
  std::vector<Box> boxes;
  for (auto first = corners.begin(); first != corners.end(); first += 2 * axes) {
    Box& box = boxes.emplace_back(Box{Shape(first, first + axes), Shape(first + axes, first + 2 * axes)});
    for (Index axis = 0; axis < axes; ++axis) box.shape[axis] += 1 - box.start[axis];
  }
  return boxes;
}

std::vector<Hyperslab> hyperslabs_of(const Handle& space, const Shape& shape) {
  const int type = check<int>(H5Sget_select_type(space.id()));
  if (type == H5S_SEL_NONE) return {};
  if (type == H5S_SEL_ALL) return {hyperslab_of(whole(shape))};

  if (check(H5Sis_regular_hyperslab(space.id())) > 0) {
    Hyperslab slab = hyperslab_of(whole(hdf5::shape_of(space)));
    check(H5Sget_regular_hyperslab(space.id(), slab.start.data(), slab.stride.data(), slab.count.data(),
                                   slab.block.data()));
    return {slab};
  }
  std::vector<Hyperslab> slabs;
  for (const Box& box : selected_boxes(space, std::numeric_limits<Index>::max()))
    slabs.push_back(hyperslab_of(box));
  return slabs;
}

void select(const Handle& space, H5S_seloper_t operation, const Hyperslab& slab) {
  check(H5Sselect_hyperslab(space.id(), operation, slab.start.data(), slab.stride.data(), slab.count.data(),
                            slab.block.data()));
}

}  // namespace weft
