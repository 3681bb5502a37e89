#pragma once

#include <array>
#include <optional>

#include "core/arithmetic.hpp"
#include "local/planner/buffer_plan.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {

/// Two passes as one kernel and one trip to memory. The box falls into groups of planes, which span both
/// passes' axes. The second pass follows the first a few groups behind, and finds its input in the cache.
/// The two levels of a four-step split can stand for the passes, with its rounds as the groups.
///
/// The kernel's clusters, which may be single blocks, are numbered by tickets. A ticket is for one task of
/// one pass: a tile that its blocks share, or a tile for each of them.
struct Fusion {
  struct Half {
    Index tasks = 1;
    /// The lines of a task and of a group, which has no fewer. So a task lies in one group or in two.
    Index task_lines = 1;
    Index group_lines = 1;
    /// Of every turns() tickets, so many are for this half.
    Index turns = 1;
  };

  Index groups = 1;
  /// In the second pass's tasks.
  Index lag = 1;
  /// The first pass stores each group where it stored the one so many before.
  Index slots = 1;
  Index cluster = 1;
  std::array<Half, 2> halves{};

  [[nodiscard]] Index turns() const { return halves[0].turns + halves[1].turns; }
  [[nodiscard]] Index blocks() const {
    return ceil_div((halves[1].tasks + lag) * turns(), halves[1].turns) * cluster;
  }
  /// One counts the blocks that have waited, one for each group its finished blocks, and one for each slot's
  /// reuse its readers.
  [[nodiscard]] Index counters() const { return 1 + 2 * groups - slots; }
  [[nodiscard]] Bytes counter_bytes() const { return counters() * Bytes{sizeof(std::int32_t)}; }
};

struct FusedPair {
  Fusion fusion{};
  /// With one kernel each, and equal blocks.
  std::array<PassPlan, 2> plans;
  /// The time that it is expected to take, as a multiple of a copy's.
  double copies = 0;
};

/// Nothing where the device, the passes or their buffers do not allow it, or where it would not pay. Neither
/// box may be empty.
std::optional<FusedPair> plan_fusion(const PlacedPass& first, const PlacedPass& second, const Limits& limits);
/// The same for the two levels of one pass, which must run on all its lines at once.
std::optional<FusedPair> plan_fusion(const Pass& pass, const Limits& limits);

}  // namespace weft
