#pragma once

#include <vector>
#include <weftfft/types.hpp>

#include "core/arithmetic.hpp"
#include "device/limits.hpp"

namespace weft {

/// A box cut into near-equal pieces, numbered in row-major order. No piece is larger than the first.
struct Cuts {
  /// For each axis.
  Shape parts{};

  [[nodiscard]] Index count() const { return product(parts); }
  [[nodiscard]] Box piece(Box box, Index number) const;
};

/// At most `wanted` pieces. An axis is cut only once those before it in `axes` are down to single indices.
Cuts cut_along(const Shape& shape, const std::vector<int>& axes, Index wanted);

/// From host arrays, one piece goes up and one down while a third is transformed.
inline constexpr Index kStreamedSlots = 3;
inline constexpr Index kOverlappingPieces = 16;

/// Enough pieces that their copies overlap, and few enough that each stays large.
Index overlapping_pieces(Bytes bytes, const Limits& limits);

}  // namespace weft
