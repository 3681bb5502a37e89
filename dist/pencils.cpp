#include "dist/pencils.hpp"

#include <algorithm>
#include <weftfft/redistribute.hpp>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/fail.hpp"
#include "transpose/names.hpp"

namespace weft {

Box pencil_box(const Shape& shape, Grid grid, int rank, int axis) {
  const int axes = static_cast<int>(checked({shape, {Kind::none}}).shape.size());
  if (axes < 2) fail<UsageError>("An array of one axis has no pencils.");
  if (axis < 0 || axis >= axes)
    fail<UsageError>("There is no axis {}: the axes are 0 to {}.", axis, axes - 1);
  if (grid.p < 1 || grid.q < 1 || rank < 0 || rank / grid.q >= grid.p)
    fail<UsageError>("The grid {} has no rank {}.", format_grid(grid), rank);
  std::vector<int> others = axes_between(0, axes);
  std::erase(others, axis);
  if (axes == 2) return slice(whole(shape), others[0], rank, Index{grid.p} * grid.q);
  return slice(slice(whole(shape), others[0], rank / grid.q, grid.p), others[1], rank % grid.q, grid.q);
}

std::optional<AxisSwap> transpose_between(const std::vector<Box>& before, const std::vector<Box>& after,
                                          int rank) {
  const Shape& first = before.front().shape;
  const Shape& second = after.front().shape;
  const auto axis_where = [&](auto order) {
    return static_cast<int>(std::ranges::mismatch(first, second, order).in1 - first.begin());
  };
  const int joined = axis_where(std::greater_equal());
  const int cut = axis_where(std::less_equal());
  if (std::max(joined, cut) == std::ssize(first) || product(first) == 0 || product(second) == 0) return {};

  const int ranks = static_cast<int>(before.size());
  const auto group_of = [&](int member, int step, int size) {
    return ProcessGroup{member - member / step % size * step, step, size};
  };
  const auto serves = [&](int step, int size) {
    return std::ranges::all_of(axes_between(0, ranks), [&](int each) {
      const ProcessGroup group = group_of(each, step, size);
      // What the group holds together.
      Box all = before[group.first];
      all.shape[joined] = before[group.rank(size - 1)].start[joined] +
                          before[group.rank(size - 1)].shape[joined] - all.start[joined];
      return all.shape[joined] > 0 && before[each] == slice(all, joined, group.member(each), size) &&
             after[each] == slice(all, cut, group.member(each), size);
    });
  };
  for (const Index divisor : divisors(ranks)) {
    const int size = static_cast<int>(divisor);
    for (const int step : {1, ranks / size}) {
      if (size > 1 && serves(step, size)) return AxisSwap{group_of(rank, step, size), joined, cut};
    }
  }
  return {};
}

}  // namespace weft
