#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "local/pass.hpp"
#include "local/planner/overflow.hpp"

namespace weft {

/// Where data can rest between steps. In place, the one array is the target. Exchanges between host arrays go
/// through the host workspace.
enum class BufferId { source, target, workspace, second_workspace, host_workspace };

constexpr int workspace_number(BufferId buffer_id) { return buffer_id == BufferId::second_workspace ? 1 : 0; }

/// The segments that a box copy fills or empties.
struct PackedSegments {
  Bytes bytes = 0;
  WireFormat wire{};
};

/// How a stage's passes can run beside the chunks of an exchange.
struct Overlap {
  /// Along which they advance.
  int axis = 0;
  /// That axis is the slowest in the exchange's buffers. A pass may then use one of them too, if its own data
  /// lies so.
  bool takes_turns = false;
};

/// The passes between two exchanges, perhaps none, and how the data lies before and after them.
struct Stage {
  Form form{};
  Addressing start{};
  Addressing end{};
  std::vector<Pass> passes{};
  /// A box copy takes the data out of these before the passes, or puts it into them afterwards.
  std::optional<PackedSegments> unpacks{};
  std::optional<PackedSegments> packs{};
  /// The stage's last step is the exchange too. It needs this much workspace, where the next stage finds its
  /// data.
  std::optional<Bytes> direct_store{};
  /// Or else peers copy into this much workspace, after the stage's last step.
  std::optional<Bytes> peer_copy{};
  /// Or else that step writes into this much workspace, out of which peers copy.
  std::optional<Bytes> peer_fetch{};
  /// The passes can overlap the exchange after them, unless it receives into a buffer that they use. They can
  /// overlap the one before them, unless they write into the buffer that it sends from.
  std::optional<Overlap> overlaps_next{};
  std::optional<Overlap> overlaps_previous{};
};

/// What may be done with the caller's arrays.
struct ArrayConstraints {
  Placement placement = Placement::out_of_place;
  /// The bytes that may hold anything on the way. An array with gaps, which must stay untouched, has none.
  Bytes source_room = 0;
  Bytes target_room = 0;
  /// Where that saves a second workspace, what is too much for the target may go on in an overflow buffer.
  bool may_overflow = false;
  /// Past this, a second workspace is worth a copy pass.
  Bytes most_workspace = std::numeric_limits<Bytes>::max();
  /// Up to this much workspace, overlap matters more than memory.
  Bytes workspace_for_overlap = 0;
};

/// For the sake of overlap, an overflow buffer may add this much to a workspace. Half a spectrum needs one.
constexpr Bytes small_overflow(Bytes workspace) { return workspace / 32; }

struct PlacedPass {
  Pass pass;
  BufferId from;
  BufferId to;
};

struct PlacedStage {
  BufferId start = BufferId::source;
  BufferId after_unpacking = BufferId::source;
  std::vector<PlacedPass> passes{};
  BufferId before_packing = BufferId::source;
  BufferId end = BufferId::source;
};

struct BufferPlan {
  std::vector<PlacedStage> stages{};
  std::array<Bytes, 2> workspace{};
  /// The overflow has yet to be given its place.
  Overflow overflow{};
};

/// Gives the data a buffer and an addressing after each step, with as little workspace as it can. It adds a
/// copy pass only where there is no other way, or none within `most_workspace`.
BufferPlan plan_buffers(std::vector<Stage> stages, const ArrayConstraints& constraints);

}  // namespace weft
