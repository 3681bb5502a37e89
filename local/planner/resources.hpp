#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/interval.hpp"
#include "local/planner/buffer_plan.hpp"
#include "local/planner/fusion.hpp"
#include "local/planner/pointwise.hpp"

namespace weft {

struct PassStep {
  PlacedPass placed;
  PassPlan plan;
  /// Its kernel also does the pass before it in the resources, which then has no step of its own.
  std::optional<Fusion> fusion{};

  /// The lines at some indices of the slowest axis, and the other way round.
  [[nodiscard]] Interval lines_at(Interval part) const;
  [[nodiscard]] Interval part_of(Interval lines) const;
};

/// Of one pass, or of two that are fused: "axis 2: r2c of length 512, ... (source to target)"
std::string describe(std::span<const PassStep> fused);

/// Runs a pass's kernels.
struct Launch {
  /// A position in Resources::passes.
  std::size_t pass = 0;
  /// By default, all.
  std::optional<Interval> lines{};
  /// The pass stores this exchange's segments into peers.
  std::optional<std::size_t> exchange{};
  /// For a pass on a piece of the rank's box, if it needs its positions: where the piece starts.
  Shape origin{};
};

/// A GPU's driver takes memory for code, and rounds each large allocation up to 2 MiB.
inline constexpr Bytes kDriverReserve = 32_MiB;
constexpr Bytes driver_reserve(const Limits& limits) { return limits.is_gpu ? kDriverReserve : 0; }

/// Buffers that lie one after another take this much each, so that all start well for any access.
constexpr Bytes aligned(Bytes bytes) { return round_up(bytes, 256); }

/// All that a plan keeps on its device. The memory that it reports and the memory that it takes both come
/// from here.
struct Resources {
  Element precision = f32;
  std::vector<PassStep> passes{};
  /// Each once, though several kernels may read it.
  std::vector<Table> tables{};
  std::array<Bytes, 2> workspace{};
  Bytes scratch = 0;

  /// Of the caller's arrays.
  Residence residence = Residence::device;
  Bytes host_workspace = 0;
  /// For each direction.
  std::array<Overflow, 2> overflows{};
  /// Of a Map or a Reduce whose box is not empty.
  std::optional<PointwisePlan> pointwise{};

  /// Plans the pass, and returns its position among the passes.
  std::size_t add_pass(const PlacedPass& placed, const Limits& limits);
  /// The same for consecutive passes, some of which it may fuse. Returns the positions of those to run.
  std::vector<std::size_t> add_passes(std::span<const PlacedPass> placed, const Limits& limits);
  void make_room_for(const std::array<Bytes, 2>& bytes);

  /// What running the pass at this position does: that pass, after the one that is fused into it, if any.
  [[nodiscard]] std::span<const PassStep> run_with(std::size_t pass) const;
  /// Fused passes take turns with one buffer of counters.
  [[nodiscard]] Bytes counter_bytes() const;

  static constexpr std::size_t kBuffers = 3;
  /// On the device: the two workspaces and the scratch.
  [[nodiscard]] std::array<Bytes, kBuffers> buffers() const;
  /// Where those start in a caller's Workspace, and where the last ends.
  [[nodiscard]] std::array<Bytes, kBuffers + 1> buffer_offsets() const;
  /// The buffer that both directions' overflow buffers on the host share.
  [[nodiscard]] Bytes host_overflow_bytes() const;
  [[nodiscard]] Bytes largest_buffer() const;
  /// Without the caller's arrays.
  [[nodiscard]] MemoryUse memory(const Limits& limits) const;
};

}  // namespace weft
