#pragma once

#include <algorithm>
#include <string_view>
#include <weftfft/types.hpp>

namespace weft {

/// `length` items dealt into `parts` runs. The first `length % parts` runs are one longer than the others.
struct Partition {
  Index length = 0;
  Index parts = 1;

  [[nodiscard]] Index start(Index part) const {
    return part * (length / parts) + std::min(part, length % parts);
  }
  [[nodiscard]] Index size(Index part) const { return start(part + 1) - start(part); }
  friend bool operator==(const Partition&, const Partition&) = default;
};

Box whole(const Shape& shape);

/// One of `parts` slices of a box along an axis.
Box slice(Box box, int axis, Index part, Index parts);

Box intersection(const Box& a, const Box& b);

/// With so many ghost cells at each end of each axis, if any are given. An empty box gets none.
Box with_ghosts(Box box, const Shape& ghosts);

/// Throws UsageError unless there is a width for each axis of the array, none negative and none too large.
void check_ghosts(const Shape& ghosts, const Shape& shape);

/// Throws UsageError unless the box has the array's axes and lies within it. `name` says which box it is.
void check_inside(const Box& box, const Shape& shape, std::string_view name);

/// The strides of a dense row-major array, in elements.
Shape dense_strides(const Shape& shape);

/// From `first` to before `end`.
std::vector<int> axes_between(int first, int end);

}  // namespace weft
