#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "local/formula/end_formulas.hpp"
#include "local/planner/layout.hpp"
#include "transpose/exchange.hpp"

namespace weft {

/// The transpose between two stages, in either order.
struct AxisSwap {
  ProcessGroup group;
  /// The axis that the transpose makes whole, and the one that it cuts.
  int joined;
  int cut;
};

/// What joins two stages.
struct Reshape {
  Exchange exchange{};
  /// This rank's boxes.
  Box before{};
  Box after{};
  /// For a reshape from pencils to pencils: the axes that it swaps, and the shapes of rank 0's boxes.
  std::optional<AxisSwap> axis_swap{};
  Shape largest_before{};
  Shape largest_after{};
};

/// Moves pieces within the ranks' padded arrays, through the segments of an exchange.
struct HaloExchange {
  Exchange exchange{};
  Box array{};
  /// From the array to the send buffer, and from the receive buffer to the array.
  std::vector<BoxPiece> packs{};
  std::vector<BoxPiece> unpacks{};
  /// What arrives is added, and what has left is cleared.
  bool accumulates = false;
};

/// What one rank does in a call: stages of passes with a reshape between each two, before memory is assigned.
struct Pipeline {
  std::vector<Stage> stages{};
  std::vector<Reshape> reshapes{};
  /// Alone, or with stages for a non-uniform transform, as in graph/gridding.hpp.
  std::optional<HaloExchange> halo{};
  /// For one reshape whose segments may overlap at their receiver, or leave gaps: the target is their sum.
  /// They may be larger than any box together, so they go in at least so many rounds.
  Index summing_rounds = 0;
};

inline constexpr Bytes kUnlimited = std::numeric_limits<Bytes>::max();

/// How a public class describes one rank's work.
struct Workload {
  /// These four are as in a Graph.
  std::string title{};
  Signature signature{};
  Box input_box{};
  Box output_box{};
  /// For each direction that there is.
  std::vector<Pipeline> pipelines{};
  std::array<std::string_view, 2> calls{name_of(Direction::forward), name_of(Direction::inverse)};
  /// The largest box that any rank holds on the way.
  Bytes share = 0;
  /// A filter's multiplier or the formulas' arrays, which the caller keeps on the device.
  Bytes further_array_bytes = 0;
  /// In the fast mode: whether an overflow buffer may stand in for a second workspace, and the workspace past
  /// which a second one is worth a copy pass.
  bool may_overflow = false;
  Bytes most_workspace = kUnlimited;
  std::shared_ptr<const EndFormulas> formulas{};
};

}  // namespace weft
