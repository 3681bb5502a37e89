#pragma once

#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "device/limits.hpp"
#include "local/planner/lines.hpp"
#include "local/planner/method.hpp"
#include "local/planner/reduction.hpp"
#include "local/planner/tile.hpp"
#include "local/tables/table.hpp"

namespace weft {

/// What a kernel does for its pass. Only a line that is split needs more than the first.
enum class Role {
  /// The whole line, from load to store.
  whole,
  /// A level but the last, then the twiddles that split the line into shorter ones.
  split,
  /// The last level, which stores in natural order.
  finish,
  /// The last level of a convolution: forth, the product, and back.
  convolve,
  /// A split, backwards.
  merge,
  /// No FFT: the results of a paired line from its core's outputs.
  untangle,
  /// No FFT: the pass only folds a line's margins back.
  fold,
  /// No FFT: the pass only puts lines into a wire format.
  pack,
};

/// So many of a line's spare points in shared memory are for Rader's algorithm. Those after them hold the
/// exponents of a store in a wire format.
inline Index rader_points(const Method& method) { return method.cofactor() + 1; }

/// The memory at one end of a kernel.
enum class End { array, scratch, second_scratch };

/// OpenCL promises a kernel only 1 KiB of arguments.
inline constexpr std::size_t kMostTables = 16;

/// What a kernel tells the cache. This changes no value.
struct CacheHints {
  /// A block has the lines fetched that come so many after its own; none if this is 0.
  Index lines_ahead = 0;
  /// A load fetches the memory around it, which the next blocks want.
  bool loads_widely = false;
  /// What is loaded is not wanted again.
  bool loads_once = false;
  /// What is stored should leave the cache first.
  bool stores_past = false;
};

struct KernelPlan {
  Role role = Role::whole;
  int level = 0;
  End from = End::array;
  End to = End::array;
  /// The tile's lines that each line of the pass falls into.
  Index pieces = 1;
  Tile tile{};
  CacheHints hints{};
  /// In the order of the kernel's parameters.
  std::vector<Table> tables{};

  /// For so many lines of the pass.
  [[nodiscard]] Index blocks_for(Index lines) const {
    return ceil_div(lines * pieces, tile.lines) * tile.cluster;
  }
};

struct PassPlan {
  Lines lines{};
  Reduction reduction{};
  /// For the way back after a turn. Its core is the same.
  std::optional<Reduction> reduction_back{};
  Method method{};
  /// The last stage takes two butterflies at a time, and joins the reduction's pairs in registers. For a
  /// reduction that starts paired, the stages are mirrored, so that it comes first.
  bool has_paired_stage = false;
  std::vector<KernelPlan> kernels{};

  /// The kernels run in turn on this many lines, then on the next, so that a small scratch serves any batch.
  Index lines_per_round = 1;
  /// In scratch, the lines of a round are interleaved, as columns are, and not one after another.
  bool interleaved_scratch = false;
  /// So many rounds are in scratch at once, and take its places in turn.
  Index scratch_slots = 1;
  Bytes second_scratch_offset = 0;
  Bytes scratch_bytes = 0;
  Index largest_narrow_index = 0;

  /// Other fused filters leave their spectrum in shared memory.
  [[nodiscard]] bool filters_in_registers() const {
    return lines.way_back == LineKind::c2c && !method.is_convolution();
  }
  /// The kernel takes the arguments of the pass's response.
  [[nodiscard]] bool multiplies(const KernelPlan& kernel) const {
    return lines.response && kernel.to == End::array;
  }
  /// Null unless the kernel applies that formula.
  [[nodiscard]] const EndFormula* load_formula(const KernelPlan& kernel) const {
    return kernel.from == End::array ? lines.on_load.get() : nullptr;
  }
  [[nodiscard]] const EndFormula* store_formula(const KernelPlan& kernel) const {
    return kernel.to == End::array ? lines.on_store.get() : nullptr;
  }
};

/// Whether lines lie side by side at this end.
bool has_columns(const LineAccess& end);

/// Whether the pass waits for memory more than for its arithmetic.
bool is_light(const PassPlan& plan);

/// Whether one block can hold a line of the pass, as a fused filter needs, and a transform that folds or
/// stores a wire format. The box must not be empty.
bool fits_block(const Pass& pass, const Limits& limits);

/// Links between GPUs carry shorter runs than this at a fraction of their speed.
inline constexpr Bytes kPeerRun = 128;
/// Whether a block can hold enough of the pass's lines for such runs. It depends on the pass's own axis
/// alone.
bool can_store_into_peers(const Pass& pass, const Limits& limits);
/// The limits, with runs no shorter than that if the pass stores into peers.
Limits limits_for(const Pass& pass, Limits limits);

/// The box must not be empty. Every kernel is within the limits. A whole line's tile takes `block`, if given.
PassPlan plan_pass(const Pass& pass, Limits limits, std::optional<BlockSize> block = {});

/// "r2c of length 512, radices 16*16; 8 lines and 128 threads in a block"
std::string describe(const PassPlan& plan);

}  // namespace weft
