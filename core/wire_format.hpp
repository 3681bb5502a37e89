#pragma once

#include <array>
#include <vector>
#include <weftfft/types.hpp>

#include "core/arithmetic.hpp"
#include "core/box.hpp"

// Values that travel between ranks under a tolerance. Along one axis of a segment, they fall into groups of
// neighbours. A group takes one slot for its exponent, and then one for each value's mantissa. The real and
// the imaginary parts have half a slot each, and an exponent each.
namespace weft {

inline constexpr std::array kMantissaBits{16, 24, 32, 48};
inline constexpr Index kGroupSize = 16;

/// The largest relative L2 error of a group: all 16 are off by half a step, and one alone is not tiny.
constexpr double group_error(int bits) { return 8 / static_cast<double>(Index{1} << bits); }

/// The slots that so many values take, or the first so many of a longer run.
constexpr Index slots_for_values(Index values) { return values + ceil_div(values, kGroupSize); }
/// The same for all the parts, each of which starts a new group.
Index slots_for_values(const Partition& parts);

struct WireFormat {
  /// Of a mantissa. With 0, values travel as they are, and a slot is an element.
  int bits = 0;
  /// The axes that groups may run along. None is a batch axis, so that each item keeps its own accuracy.
  std::vector<int> axes{};

  explicit operator bool() const { return bits > 0; }
  friend bool operator==(const WireFormat&, const WireFormat&) = default;

  [[nodiscard]] Bytes slot_bytes(Element element) const;
  /// The one of the axes that needs the fewest exponents for a segment of this shape.
  [[nodiscard]] int axis_for(const Shape& shape) const;
  [[nodiscard]] Shape slots_for(Shape shape) const;
  /// Whether groups run along this axis in segments of any shape.
  [[nodiscard]] bool runs_along(int axis) const { return axes.size() == 1 && axes.front() == axis; }
};

}  // namespace weft
