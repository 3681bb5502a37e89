#pragma once

#include <weftfft/types.hpp>

namespace weft {

/// Consecutive lines, frames, rows or slices. It may be empty.
struct Interval {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] Index end() const { return first + count; }
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// Whole rows of a frame, `step` apart.
struct FrameRows {
  Index first = 0;
  Index count = 0;
  Index step = 1;

  [[nodiscard]] Index at(Index position) const { return first + position * step; }
  [[nodiscard]] Index last() const { return at(count - 1); }
  /// From the first to the last.
  [[nodiscard]] Interval span() const { return {first, last() - first + 1}; }
  friend bool operator==(const FrameRows&, const FrameRows&) = default;
};

}  // namespace weft
