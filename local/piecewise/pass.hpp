#pragma once

#include <array>
#include <string>
#include <vector>

#include "device/box_piece.hpp"
#include "local/planner/buffer_plan.hpp"

namespace weft {

/// Takes a rank's box through the workspace in rounds: gather a piece, run some passes on it, and scatter it
/// into the target array. No round overwrites what a later one gathers.
struct PiecewisePass {
  /// The copies of a round. Rounds with pieces of one shape share them.
  struct Pattern {
    std::vector<BoxPiece> gather;
    std::vector<BoxPiece> scatter;
  };
  struct Round {
    std::size_t pattern;
    /// Added to the pattern's places in the arrays.
    Bytes gather_offset;
    Bytes scatter_offset;
  };

  /// "axis 2: r2c ...; axis 1: c2c ..."
  std::string purpose{};
  BufferId from = BufferId::target;
  Bytes gathered_element = 4;
  Bytes scattered_element = 4;
  std::vector<Pattern> patterns{};
  std::vector<Round> rounds{};
  /// Positions in the resources. To these passes, the first buffer is the source and the second the target.
  std::vector<std::size_t> passes{};
  BufferId result = BufferId::source;
  /// One in each workspace, for each slot.
  std::array<Bytes, 2> buffers{};
  /// The rounds under way at once: from host arrays one piece goes up and one down while a third is
  /// transformed.
  int slots = 1;
  /// What it gathers and scatters in all.
  Bytes bytes = 0;
};

inline constexpr int kMostSlots = 3;

}  // namespace weft
