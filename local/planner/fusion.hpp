#pragma once

#include <array>
#include <optional>

#include "core/arithmetic.hpp"
#include "local/planner/buffer_plan.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {

/// Two passes as one kernel and one trip to memory. The box falls into groups along the axes before both
/// passes' axes. The second pass follows the first a few groups behind, and finds its input in the cache.
/// The two levels of a four-step split can stand for the passes, with its rounds as the groups.
struct Fusion {
  /// One pass's work on a group. The last group may have fewer lines.
  struct Half {
    Index lines = 1;
    Index tiles = 1;
  };

  Index groups = 1;
  /// In the second pass's tiles, and a group's at least.
  Index lag = 1;
  /// The first pass stores each group where it stored the one so many before.
  Index slots = 1;
  std::array<Half, 2> halves{};
  /// The larger of the two passes' shared memory, and after it the block's ticket.
  Bytes shared_bytes = 0;

  /// In each step, the first pass takes a group, and the second a group's worth of tiles between them.
  [[nodiscard]] Index blocks_in_step() const { return halves[0].tiles + halves[1].tiles; }
  [[nodiscard]] Index blocks() const { return (groups + ceil_div(lag, halves[1].tiles)) * blocks_in_step(); }
  /// One counts the tickets, one for each group its finished tiles, and one for each slot's reuse its
  /// readers.
  [[nodiscard]] Bytes counter_bytes() const { return (1 + 2 * groups - slots) * Bytes{sizeof(std::int32_t)}; }
};

struct FusedPair {
  Fusion fusion;
  /// With one kernel each, and equal blocks.
  std::array<PassPlan, 2> plans;
};

/// Nothing where the device, the passes or their homes do not allow it. Neither box may be empty.
std::optional<FusedPair> plan_fusion(const PlacedPass& first, const PlacedPass& second, const Limits& limits);
/// The same for the two levels of one pass, which must run on all its lines at once.
std::optional<FusedPair> plan_fusion(const Pass& pass, const Limits& limits);

}  // namespace weft
