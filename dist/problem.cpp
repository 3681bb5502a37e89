#include "dist/problem.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft {

std::vector<int> checked_axes(std::vector<int> whole_axes, const Shape& shape) {
  for (const int axis : whole_axes) {
    if (axis < 0 || axis >= std::ssize(shape))
      fail<UsageError>("Axis {} is to stay whole, and the array's axes are 0 to {}.", axis, shape.size() - 1);
  }
  std::ranges::sort(whole_axes);
  whole_axes.erase(std::unique(whole_axes.begin(), whole_axes.end()), whole_axes.end());
  return whole_axes;
}

void check_tiling(const std::vector<Box>& boxes, int rank, const Shape& shape, std::string_view name) {
  Index uncovered = product(shape);
  for (int other = 0; other < std::ssize(boxes); ++other) {
    if (other != rank && intersection(boxes[rank], boxes[other]).size() > 0) {
      fail<UsageError>("The {} boxes of ranks {} and {} overlap.", name, rank, other);
    }
    if (uncovered > 0) uncovered -= boxes[other].size();
  }
  if (uncovered > 0) {
    fail<UsageError>("The {} boxes leave a gap of {} elements in the array of {}.", name, uncovered,
                     format_shape(shape));
  }
}

Box like_input(const Transform& transform, Box input_box) {
  const Shape spectrum = output_shape(transform);
  const bool is_empty = input_box.size() == 0;
  for (int axis = 0; axis < std::ssize(spectrum); ++axis) {
    const bool is_halved = axis == r2c_axis(transform);
    if (!is_halved && spectrum[axis] == transform.shape[axis]) continue;
    const bool is_whole = input_box.shape[axis] == transform.shape[axis];
    if (!is_whole && !is_empty) {
      fail<UsageError>("The input boxes cut {}, so the output cannot be split alike. Give output boxes.",
                       is_halved ? "the r2c axis" : fmt::format("axis {}, which drops modes", axis));
    }
    input_box.start[axis] = 0;
    input_box.shape[axis] = is_whole ? spectrum[axis] : 0;
  }
  return input_box;
}

}  // namespace weft
