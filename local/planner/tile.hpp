#pragma once

#include <optional>

#include "device/limits.hpp"

namespace weft {

/// Blocks have a multiple of so many threads, where the device allows.
inline constexpr Index kWarp = 32;

/// One end of a kernel, as far as it shapes the tile.
struct TileEnd {
  Element element = cf32;
  /// The elements of a line there.
  Index length = 1;
  /// How many consecutive lines are interleaved in memory.
  Index neighbours = 1;
  /// When the end passes through shared memory.
  enum class Staging { never, if_runs_are_short, if_contiguous, always } staging = Staging::never;
};

/// Whether a tile's lines lie side by side there, as columns do.
bool is_wide(const TileEnd& end);

struct BlockSize {
  Index threads = 1;
  Index lines = 1;
  Index cluster = 1;
};

struct TileRequest {
  Shape radices{};
  /// What a line has in its first stages beyond the product of the radices.
  Index extra_points = 0;
  /// See PassPlan.
  bool has_paired_stage = false;
  Element precision = f32;
  /// The lines that there are to share out.
  Index lines = 1;
  /// So many consecutive lines must share a block.
  Index lines_together = 1;
  TileEnd load{};
  TileEnd store{};
  /// The stages run forth and back, so the first radix also comes last.
  bool is_convolution = false;
  /// The inputs are made two at a time, and the first stage takes them in their order.
  bool starts_paired = false;
  /// The outputs of a paired line, which always wait for their partners in the output's staging area.
  Index paired_points = 0;
  /// The last stage has output k in the slot of input k.
  bool keeps_order = false;
  /// Complex points of shared memory that each line needs beside the stages'.
  Index spare_points = 0;
  /// What waits in the shared scratch, if anything does: a fused filter's spectrum, and then the whole line
  /// of results.
  std::optional<TileEnd> spectrum{};
  std::optional<TileEnd> results{};
  /// The kernel waits for memory more than it computes, so wide runs matter more than other blocks beside it.
  bool is_light = false;
  /// Both ends are wide, and shared memory serves only the exchanges between stages. Such a tile can lie in a
  /// cluster, or in slices.
  bool has_only_stages = false;
  /// Taken as it is, if its lines fit.
  std::optional<BlockSize> block{};

  [[nodiscard]] Index length() const;
  [[nodiscard]] Bytes point_bytes() const;
};

/// A line in natural order in shared memory, so that global memory can be read or written in long runs.
struct StagingArea {
  /// The elements from one line to the next; 0 when the end is not staged.
  Index pitch = 0;
  /// After each run of this many, a gap of elements is skipped, against bank conflicts; none if this is 0.
  Index run = 0;
  Index gap = 1;
  /// The layout is the stages' own, so each thread writes to slots that only it has read.
  bool is_in_place = false;
  /// The elements before the first line.
  Index start = 0;

  explicit operator bool() const { return pitch > 0; }
};

/// The lines that one block or one cluster transforms, and all that it needs for them. The generator only
/// reads this.
struct Tile {
  Index lines = 1;
  Index threads = 1;
  /// The blocks that should fit a multiprocessor together, which caps the registers of a thread.
  Index blocks_per_unit = 1;
  /// The blocks that share the lines. The one of rank r takes the work items r, r + cluster, and so on.
  Index cluster = 1;
  /// With more than one, the points stay in registers, and shared memory holds one slice of the lines at a
  /// time.
  Index slices = 1;
  /// How many adjacent threads take adjacent lines, at each end. They divide `lines`.
  Index load_lanes = 1;
  Index store_lanes = 1;

  /// In shared memory, the complex points from one line to the next, and from one of its slots to the next.
  Index line_pitch = 0;
  Index point_pitch = 1;
  /// The slots between the first stage's outputs.
  Index top_pitch = 0;
  /// These share their memory with the stages.
  StagingArea input{};
  StagingArea output{};
  /// Where inputs that are made in pairs wait for the first stage.
  StagingArea pairs{};
  /// The first of the spare points, which come after those.
  Index spare_start = 0;
  /// The shared scratch comes last, and serves as these two in turn. The stages leave it alone.
  StagingArea spectrum{};
  StagingArea results{};
  Bytes shared_bytes = 0;
};

/// The points of one work item in each stage.
Shape item_points(Shape radices, bool has_paired_stage);

/// The points that the threads could handle in the rounds that they take for so many.
Index slots_for(const Shape& item_points, Index points, Index threads);

/// About what a thread needs to hold so many complex points, in work items of `item` points.
Index registers_for(Index points, Index item, Element precision);
/// What each of so many threads on a multiprocessor can have.
Index registers_of_each(Index threads, const Limits& limits);

/// A single line must fit: the product of the radices is within block_capacity(), or there is only one.
Tile choose_tile(const TileRequest& request, const Limits& limits);

}  // namespace weft
