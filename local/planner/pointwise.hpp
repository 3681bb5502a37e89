#pragma once

#include "device/limits.hpp"
#include "local/formula/statements.hpp"

namespace weft {

/// One kernel that evaluates statements at each element of a box: a Map's or a Reduce's.
struct PointwisePlan {
  Statements statements{};
  Domain domain{};
  Index shells = 0;

  Index threads = 1;
  /// The elements of a thread in one tile.
  Index each = 1;
  /// For a stencil, a thread takes a patch of this shape in their place, whose elements share their
  /// neighbours.
  Shape patch{};
  /// Threads go through axis 1 in bands of so many patches, each from end to end of axis 0. Neighbours along
  /// that axis are then still in the cache. With 0, all is one band.
  Index band = 0;
  /// A reduction's blocks take one tile after another.
  Index most_blocks = 0;
  /// A block sums its shells in so many copies in shared memory. With 0 it adds straight to the result.
  Index shell_copies = 0;
  Index largest_narrow_index = 0;

  /// What a thread leaves of a total on a device without f64: (high + low) 2^exponent.
  struct Pair {
    float high;
    float low;
    float exponent;
  };

  [[nodiscard]] bool sums_in_pairs() const {
    return !statements.totals.empty() && statements.precision == f32;
  }
  /// How many patches lie along each axis, in whole bands.
  [[nodiscard]] Shape patches() const;
  [[nodiscard]] Index tiles_for(Index elements) const;
  [[nodiscard]] Index blocks_for(Index elements) const;
  /// The values that a reduction leaves for the host: for each total, those of each block, thread or shell.
  [[nodiscard]] Index parts_of_each(Index elements) const;
  [[nodiscard]] Bytes part_bytes() const { return sums_in_pairs() ? sizeof(Pair) : sizeof(double); }
  [[nodiscard]] Bytes result_bytes() const;
};

/// Of a patch's element, which are numbered row by row.
Shape place_in_patch(const Shape& patch, Index element);

/// The most memory for the parts of one total without shells.
inline constexpr Bytes kMostTotalBytes = 192_KiB;
/// Of all the sums of a reduction together.
inline constexpr Index kMostShells = Index{1} << 20;

/// Throws UsageError for what the device cannot do.
PointwisePlan plan_pointwise(Statements statements, const Domain& domain, Index shells, const Limits& limits);

}  // namespace weft
