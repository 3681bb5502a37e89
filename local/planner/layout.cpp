#include "local/planner/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {

Bytes Operand::bytes() const { return end * bytes_of(form.element); }

bool Operand::is_dense() const { return addressing() == dense(form.shape); }

Operand operand_of(const Form& form, Layout layout, std::string_view name) {
  const Shape& shape = form.shape;
  if (layout.strides.empty()) layout.strides = dense_strides(shape);
  if (layout.strides.size() != shape.size()) {
    fail<UsageError>("The {} layout has {} strides for {} axes.", name, layout.strides.size(), shape.size());
  }
  if (product(shape) == 0) return {form, layout};
  const auto refuse = [&](std::string_view fault) {
    fail<UsageError>("With the shape {}, the {} strides ({}) and offset {} {}.", format_shape(shape), name,
                     fmt::join(layout.strides, ", "), layout.offset, fault);
  };
  const auto is_within = [](Index value, Index most) { return -most <= value && value <= most; };
  if (!is_within(layout.offset, kMaxElements)) refuse("reach past 2^52 elements");

  Operand operand{form, layout, layout.offset, layout.offset + 1};
  std::vector<std::pair<Index, Index>> steps;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index stride = layout.strides[axis];
    if (!is_within(stride, 2 * kMaxElements / shape[axis])) refuse("reach past 2^52 elements");
    (stride < 0 ? operand.first : operand.end) += stride * (shape[axis] - 1);
    if (shape[axis] > 1) steps.emplace_back(std::abs(stride), shape[axis]);
  }
  if (operand.first < 0) refuse("reach before the start of the array");

  std::ranges::sort(steps);
  Index span = 1;
  for (const auto& [stride, extent] : steps) {
    if (stride < span) refuse("make elements overlap: each stride must step over all the smaller ones");
    span += stride * (extent - 1);
  }
  return operand;
}

Operand padded_operand(const Form& form, const Shape& ghosts) {
  const Box padded = with_ghosts(whole(form.shape), ghosts);
  Layout layout{dense_strides(padded.shape)};
  layout.offset =
      -std::inner_product(padded.start.begin(), padded.start.end(), layout.strides.begin(), Index{0});
  return {form, layout, 0, padded.size()};
}

Operand permuted_operand(const Form& form, const std::vector<int>& order, std::string_view name) {
  const std::vector<int> axes = axes_between(0, static_cast<int>(form.shape.size()));
  if (!order.empty() && !std::ranges::is_permutation(order, axes)) {
    fail<UsageError>("The {} order is ({}), and must have each of the axes 0 to {} once.", name,
                     fmt::join(order, ", "), axes.back());
  }
  Operand operand = operand_of(form, {}, name);
  Index stride = 1;
  for (const int axis : order | std::views::reverse)
    operand.layout.strides[axis] = std::exchange(stride, stride * form.shape[axis]);
  return operand;
}

Shape checked_ghosts(const Shape& ghosts, const Shape& shape, Placement placement, Residence residence,
                     std::optional<Mode> mode) {
  if (!ghosts.empty()) check_ghosts(ghosts, shape);
  if (std::ranges::count(ghosts, 0) == std::ssize(ghosts)) return {};
  if (placement == Placement::in_place)
    fail<UsageError>("A plan in place would overwrite the ghost cells. Plan it with two arrays.");
  if (residence == Residence::host || mode.value_or(Mode::fast) != Mode::fast)
    fail<UsageError>(
        "An array with ghost cells must be on the device, in the fast mode. The other modes keep data "
        "anywhere in it.");
  return ghosts;
}

Bytes Signature::capacity() const {
  return round_up(std::max(input.bytes(), output.bytes()), bytes_of(output.form.element));
}

Bytes Signature::array_bytes() const {
  return placement == Placement::in_place ? capacity() : input.bytes() + output.bytes();
}

ArrayConstraints Signature::constraints(Direction direction) const {
  const auto room = [&](const Operand& operand) -> Bytes {
    if (placement == Placement::in_place) return input.is_dense() && output.is_dense() ? capacity() : 0;
    return operand.has_gaps() ? 0 : operand.bytes();
  };
  return {placement, room(source(direction)), room(target(direction))};
}

}  // namespace weft
