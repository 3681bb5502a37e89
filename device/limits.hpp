#pragma once

#include <cstdint>
#include <limits>
#include <weftfft/types.hpp>

namespace weft {

/// All that the planner knows of a device. The defaults are those of a modest GPU.
struct Limits {
  /// The most that one block can have. A kernel that declares exactly this much compiles and runs.
  Bytes shared_bytes = 48_KiB;
  int threads_per_block = 1024;
  /// In one launch, whatever the number of threads in a block.
  Index blocks_per_launch = std::numeric_limits<std::int32_t>::max();
  Bytes largest_allocation = std::numeric_limits<Bytes>::max();
  bool has_f64 = true;
  /// Kernels have ADD_DOUBLE.
  bool adds_doubles = true;
  bool is_gpu = true;
  /// Index expressions that provably stay within this get 32 bits.
  Index largest_narrow_index = std::numeric_limits<std::int32_t>::max();

  /// What the blocks on one multiprocessor have between them. These steer speed alone.
  Bytes shared_bytes_per_unit = 96_KiB;
  int registers_per_unit = 65536;
  /// A block takes enough lines to keep this many threads busy, where they fit.
  Index preferred_threads = 128;
  /// While one block waits for memory, another computes. To make room for so many, a block takes as little as
  /// `narrowest_run` from each row.
  Index blocks_together = 2;
  Bytes narrowest_run = 64;
  /// Memory serves longer runs better. A block of columns takes up to this much from each row, even if that
  /// leaves it alone on its multiprocessor.
  Bytes widest_run = 0;
  /// Where one block cannot hold wide columns, up to so many share them, and reach each other's shared
  /// memory.
  Index largest_cluster = 1;
  /// Where shared memory cannot hold what registers can, a tile's lines take up to so many turns in it.
  Index most_slices = 1;
  /// A block has the cache fetch the tile that lies so far ahead of its own. With 0, none does.
  Bytes prefetch_bytes = 0;
  /// Memory moves no less at a time, so a long column may be split though it fits a block. With 0, none is.
  Bytes sector_bytes = 0;
  /// Where two stages then do. It is 32 at most.
  Index largest_radix = 32;
  /// What can wait in a cache between two passes that share a kernel. With 0, none do. A device that has more
  /// starts blocks in the order of their numbers, and has ACQUIRE and RELEASE.
  Bytes fusion_bytes = 0;
  /// The second of those passes keeps this much more than a group behind the first, so that few blocks wait.
  Bytes fusion_lag_bytes = 0;
  /// Of the blocks that can run both passes, the planner takes the one that it expects to come in this place.
  Index fusion_rank = 0;
  /// Passes are fused even where the planner expects them to be faster apart.
  bool always_fuses = false;
  /// Lines too long for a block pass through this much scratch memory, or through one line's if that is more.
  Bytes preferred_scratch = 256_MiB;
  /// An exchange is cut into chunks of at least this much, whose steps overlap.
  Bytes least_chunk = 16_MiB;
};

}  // namespace weft
