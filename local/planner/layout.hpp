#pragma once

#include <string_view>
#include <weftfft/local_plan.hpp>

#include "core/arithmetic.hpp"
#include "local/planner/buffer_plan.hpp"

namespace weft {

/// One of the caller's arrays.
struct Operand {
  Form form{};
  Layout layout{};
  /// The elements that it reaches: from `first` to before `end`.
  Index first = 0;
  Index end = 0;

  [[nodiscard]] Bytes bytes() const;
  [[nodiscard]] bool is_dense() const;
  [[nodiscard]] bool has_gaps() const { return end > product(form.shape); }
  [[nodiscard]] Addressing addressing() const { return {layout.strides, layout.offset}; }
};

/// Fills in the default strides. Refuses a layout that reaches before the array's start, or that may put two
/// elements in one place. `name` is "input" or "output".
Operand operand_of(const Form& form, Layout layout, std::string_view name);

/// The interior of an array with ghost cells, which counts as reaching all of it.
Operand padded_operand(const Form& form, const Shape& ghosts);

/// A dense array whose axes lie in that order, the slowest first. Throws UsageError unless that has each
/// once.
Operand permuted_operand(const Form& form, const std::vector<int>& order, std::string_view name);

/// Returns the ghost cells of a plan's input, or none if they are all 0. Throws UsageError if they do not
/// suit it.
Shape checked_ghosts(const Shape& ghosts, const Shape& shape, Placement placement, Residence residence,
                     std::optional<Mode> mode);

/// What a plan expects of the arrays in a call.
struct Signature {
  Placement placement = Placement::out_of_place;
  Operand input{};
  Operand output{};
  /// A real array may hold complex data on the way.
  bool needs_complex_alignment = false;
  Residence residence = Residence::device;

  [[nodiscard]] const Operand& source(Direction direction) const {
    return direction == Direction::forward ? input : output;
  }
  [[nodiscard]] const Operand& target(Direction direction) const {
    return direction == Direction::forward ? output : input;
  }
  [[nodiscard]] Bytes capacity() const;
  /// Of all the arrays of a call.
  [[nodiscard]] Bytes array_bytes() const;
  [[nodiscard]] ArrayConstraints constraints(Direction direction) const;
};

}  // namespace weft
