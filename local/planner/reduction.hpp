#pragma once

#include <optional>

#include "local/planner/lines.hpp"
#include "local/tables/table.hpp"

namespace weft {

/// How a line of any kind comes down to one forward complex DFT, its core. codegen/line_formulas.cpp
/// has the formulas.
struct Reduction {
  /// The points of the core.
  Index length = 1;
  /// The core's points are pairs of reals.
  bool is_packed = false;
  /// The results come from the core's outputs k and length - k together.
  bool is_paired = false;
  /// The core's inputs k and length - k come from the same elements.
  bool starts_paired = false;
  /// The core's neighbouring outputs go to elements of the line that are not neighbours.
  bool scatters = false;
  /// The core has the whole length of a real line, and half of its spectrum says all.
  bool needs_half = false;

  /// Separates the spectra of the even and odd samples of a packed line.
  std::optional<Roots> untangling{};
  /// Shifts by a fraction of a sample, on the way into the core and on the way out.
  std::optional<Roots> shift_in{};
  std::optional<Roots> shift_out{};
};

Reduction reduction_of(LineKind kind, Index length);

}  // namespace weft
