#include "local/planner/pass_plan.hpp"

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "local/planner/cache_hints.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft {
namespace {

// A filter's line goes through the shared scratch where no thread holds all that it needs for the next step.
void request_shared_scratch(const PassPlan& plan, TileRequest& request) {
  const Lines& lines = plan.lines;
  if (lines.way_back && !plan.filters_in_registers()) {
    request.spectrum = lines.kind == LineKind::r2c
                           ? TileEnd{complex_of(lines.precision()), lines.length / 2 + 1}
                           : TileEnd{lines.load.element, lines.length};
  }
  // A group's exponent needs its neighbours too. A paired line still reads its staging area as it stores.
  if (lines.store.bits > 0) {
    request.store.staging = TileEnd::Staging::always;
    request.spare_points = rader_points(plan.method) + lines.store.groups();
  }
  if (request.spectrum || lines.folds() || (lines.store.bits > 0 && plan.reduction.is_paired)) {
    const bool is_halved = lines.kind == LineKind::r2c && !lines.way_back;
    request.results = TileEnd{lines.store.element, is_halved ? lines.length / 2 + 1 : lines.length};
    request.store.staging = TileEnd::Staging::never;
  }
}

// One FFT of several stages, from columns to columns, with nothing else in shared memory but perhaps pairs.
bool has_plain_columns(const PassPlan& plan) {
  const Lines& lines = plan.lines;
  const Method& method = plan.method;
  return has_columns(lines.load) && has_columns(lines.store) && !method.is_convolution() &&
         !method.is_long() && method.levels.front().size() > 1 && !lines.way_back && !lines.folds() &&
         lines.store.bits == 0;
}

// Rows do better without, since half as many threads would then store half as long runs. Where the pairs must
// meet in shared memory, two rounds of a large last radix would not fit the registers either.
void pair_last_stage(PassPlan& plan, const Limits& limits) {
  if (!(plan.reduction.is_paired || plan.reduction.starts_paired) || !has_plain_columns(plan)) return;
  const auto last_radix = [&] { return plan.method.levels.front().back(); };
  if (2 * last_radix() > kLargestRadix) {
    Limits smaller = limits;
    smaller.largest_radix = kLargestRadix / 2;
    plan.method = choose_method(plan.reduction.length, plan.lines.precision(), smaller);
  }
  plan.has_paired_stage =
      plan.reduction.length / last_radix() % 2 == 0 && 2 * last_radix() <= limits.largest_radix;
}

// A thread has two neighbouring results, and one complex store of them needs no staging.
void store_in_pairs(PassPlan& plan) {
  const Lines& lines = plan.lines;
  if (lines.kind != LineKind::c2r || lines.crop || plan.method.is_convolution()) return;
  if (const std::optional<LineAccess> pairs = in_pairs(lines.store)) {
    plan.lines.store = *pairs;
    plan.reduction.scatters = false;
  }
}

KernelPlan whole_line_kernel(const PassPlan& plan, const Limits& limits,
                             std::optional<BlockSize> block = {}) {
  using enum TileEnd::Staging;
  const Lines& lines = plan.lines;
  const bool permutes = plan.method.algorithm == Algorithm::rader;
  const bool is_paired = plan.reduction.is_paired || (plan.reduction_back && plan.reduction_back->is_paired);
  const bool starts_paired =
      plan.reduction_back.value_or(plan.reduction).starts_paired || plan.reduction.starts_paired;
  TileRequest request{
      .radices = plan.method.levels.front(),
      .extra_points = plan.method.outer_stages > 0 ? plan.method.cofactor() : 0,
      .has_paired_stage = plan.has_paired_stage,
      .precision = lines.precision(),
      .lines = lines.count(),
      .lines_together = lines.mixes_parts ? 2 : 1,
      .load = {lines.load.element, lines.load.length, lines.load.neighbours,
               permutes ? if_contiguous : if_runs_are_short},
      .store = {lines.store.element, lines.store.length, lines.store.neighbours,
                permutes || (plan.reduction.scatters && !plan.method.is_convolution()) ? if_contiguous
                                                                                       : if_runs_are_short},
      .is_convolution = plan.method.is_convolution() || plan.filters_in_registers(),
      // A convolution's first stage reads slots that are not its own.
      .starts_paired = starts_paired && !plan.method.is_convolution() && !plan.has_paired_stage,
      .paired_points = is_paired && !plan.has_paired_stage ? plan.reduction.length : 0,
      .keeps_order = plan.method.algorithm == Algorithm::bluestein,
      .spare_points = permutes ? rader_points(plan.method) : 0,
      .is_light = is_light(plan),
      .has_only_stages = has_plain_columns(plan) && (plan.has_paired_stage || (!is_paired && !starts_paired)),
      .block = block};
  request_shared_scratch(plan, request);
  return {.tile = choose_tile(request, limits)};
}

// Each element or group of the store is a piece, with a thread of its own.
void plan_without_fft(PassPlan& plan, Role role, const Limits& limits) {
  const Lines& lines = plan.lines;
  const Index pieces = role == Role::pack ? lines.store.groups() : lines.store.length;
  plan.interleaved_scratch = lines.load.neighbours >= 4;
  plan.kernels = {
      {.role = role,
       .pieces = pieces,
       .tile = choose_tile({.radices = {1}, .precision = lines.precision(), .lines = lines.count() * pieces},
                           limits)}};
}

std::vector<KernelPlan> long_line_roles(const PassPlan& plan) {
  const int last = static_cast<int>(plan.method.levels.size()) - 1;
  std::vector<KernelPlan> kernels;
  const auto add = [&](Role role, int level, End to) {
    kernels.push_back(
        {.role = role, .level = level, .from = kernels.empty() ? End::array : kernels.back().to, .to = to});
  };
  for (int level = 0; level < last; ++level) add(Role::split, level, End::scratch);
  if (plan.method.is_convolution()) {
    add(Role::convolve, last, End::scratch);
    for (int level = last - 1; level >= 0; --level) add(Role::merge, level, End::scratch);
  } else {
    add(Role::finish, last, End::second_scratch);
  }
  if (plan.reduction.is_paired) add(Role::untangle, last, End::array);
  kernels.back().to = End::array;
  return kernels;
}

void plan_scratch(PassPlan& plan, const Limits& limits) {
  constexpr Index kRun = 32;
  const bool twice =
      std::ranges::any_of(plan.kernels, [](const KernelPlan& k) { return k.to == End::second_scratch; });
  const Bytes line_bytes = plan.method.fft_length() * bytes_of(complex_of(plan.lines.precision()));
  const Bytes room = std::min(limits.preferred_scratch, limits.largest_allocation) / (twice ? 2 : 1);
  const Index count = plan.lines.count();
  const Index most = std::max<Index>(1, room / line_bytes);
  plan.lines_per_round = most >= count ? count : (most > kRun ? most / kRun * kRun : most);
  plan.interleaved_scratch =
      std::min(plan.lines_per_round, std::max(plan.lines.load.neighbours, plan.lines.store.neighbours)) >= 4;
  plan.second_scratch_offset = plan.lines_per_round * line_bytes;
  plan.scratch_bytes = plan.second_scratch_offset * (twice ? 2 : 1);
}

void plan_long_line(PassPlan& plan, const Limits& limits) {
  plan.kernels = long_line_roles(plan);
  plan_scratch(plan, limits);
  const Shape lengths = plan.method.level_lengths();
  const Element point = complex_of(plan.lines.precision());
  for (KernelPlan& kernel : plan.kernels) {
    const bool untangles = kernel.role == Role::untangle;
    const Index length = untangles ? 1 : lengths[kernel.level];
    kernel.pieces = untangles ? plan.reduction.length / 2 + 1 : plan.method.fft_length() / length;
    const Index pieces = kernel.pieces * plan.lines_per_round;
    const Index below = product(Shape(lengths.begin() + kernel.level + 1, lengths.end()));
    const Index neighbours = plan.interleaved_scratch ? pieces : below;
    kernel.tile = choose_tile({.radices = untangles ? Shape{1} : plan.method.levels[kernel.level],
                               .precision = plan.lines.precision(),
                               .lines = pieces,
                               .load = {point, length, neighbours},
                               .store = {point, length, kernel.role == Role::finish ? pieces : neighbours},
                               .is_convolution = kernel.role == Role::convolve},
                              limits);
  }
}

// A block that takes a part of a sector from each row pays for all of it. Long columns can so cost more than
// the trips of a four-step split, whose tiles are wide.
std::optional<PassPlan> split_if_cheaper(const PassPlan& whole, Limits limits) {
  constexpr Index kFewestColumns = 16;
  // The split is a choice, so a round must not add much to a plan's memory. Fused, a few rounds stay in the
  // cache.
  constexpr Index kFewestRounds = 8;
  const Lines& lines = whole.lines;
  const Tile& tile = whole.kernels.front().tile;
  Bytes run = std::numeric_limits<Bytes>::max();
  for (const LineAccess* end : {&lines.load, &lines.store}) {
    if (has_columns(*end)) run = std::min(run, tile.lines * bytes_of(end->element));
  }
  // Shared memory is taken from the multiprocessor's own cache. With little left, a sector costs as two.
  if (run == limits.sector_bytes && 5 * tile.shared_bytes > 4 * limits.shared_bytes_per_unit) run /= 2;
  if (run >= limits.sector_bytes || whole.method.algorithm == Algorithm::rader || lines.way_back ||
      lines.folds() || lines.store.bits > 0)
    return {};

  PassPlan split = whole;
  split.has_paired_stage = false;
  split.method.levels = split_method(whole.method.fft_length(), lines.precision(), limits).levels;
  if (!split.method.is_long()) return {};
  const Bytes in_array = lines.load.length * bytes_of(lines.load.element);
  const Bytes in_scratch = split.method.fft_length() * bytes_of(complex_of(lines.precision()));
  limits.preferred_scratch = std::min(limits.preferred_scratch, lines.count() / kFewestRounds * in_array);
  plan_long_line(split, limits);
  const Bytes moved = in_array + (std::ssize(split.kernels) - 1) * in_scratch;
  // A convolution's three kernels pay only against blocks of one column, which use a quarter of each sector.
  const bool pays = whole.method.is_convolution() ? tile.lines == 1 && 4 * run <= limits.sector_bytes
                                                  : moved * run <= in_array * limits.sector_bytes;
  if (split.lines_per_round < kFewestColumns || !pays) return {};
  return split;
}

// All but the kernels.
PassPlan outline(const Pass& pass, const Limits& limits) {
  if (is_double(pass.source.element) && !limits.has_f64) {
    fail<UsageError>("This device has no f64 arithmetic. Use f32, or another device.");
  }
  PassPlan plan{.lines = lines_of(pass), .largest_narrow_index = limits.largest_narrow_index};
  plan.reduction = reduction_of(plan.lines.kind, plan.lines.length);
  if (plan.lines.way_back) plan.reduction_back = reduction_of(*plan.lines.way_back, plan.lines.length);
  plan.method = choose_method(plan.reduction.length, plan.lines.precision(), limits,
                              plan.reduction.needs_half && !plan.lines.way_back);
  plan.lines_per_round = plan.lines.count();
  pair_last_stage(plan, limits);
  store_in_pairs(plan);
  return plan;
}

// "padded from 256, ", and the like.
std::string describe_filtering(const Lines& lines) {
  std::string text = lines.on_load ? "a formula in the load, " : "";
  if (lines.pad && lines.load.length < lines.length)
    text += fmt::format("padded from {}, ", lines.load.length);
  if (lines.response) text += lines.way_back ? "multiplied and back, " : "multiplied, ";
  if (lines.crop && lines.store.length < lines.length)
    text += fmt::format("{} to {}, ", lines.folds() ? "folded" : "cropped", lines.store.length);
  return lines.on_store ? text + "a formula in the store, " : text;
}

}  // namespace

bool has_columns(const LineAccess& end) { return is_wide({end.element, end.length, end.neighbours}); }

// A convolution runs two FFTs, and type I one of twice the length.
bool is_light(const PassPlan& plan) {
  const LineKind kind = plan.lines.kind;
  return !plan.method.is_convolution() && kind != LineKind::dct1 && kind != LineKind::dst1;
}

bool fits_block(const Pass& pass, const Limits& limits) {
  const PassPlan plan = outline(pass, limits);
  return !plan.method.is_long() && whole_line_kernel(plan, limits).tile.shared_bytes <= limits.shared_bytes;
}

bool can_store_into_peers(const Pass& pass, const Limits& limits) {
  if (pass.kind == Kind::none || pass.axis + 1 == std::ssize(pass.source.shape)) return true;
  const Element precision = real_of(pass.source.element);
  const Index length = std::max(pass.source.shape[pass.axis], pass.target.shape[pass.axis]);
  // The last kernel of a long line has short lines of its own.
  const Method method = choose_method(length, precision, limits);
  return method.is_long() || method.fft_length() * (kPeerRun / bytes_of(complex_of(precision))) <=
                                 block_capacity(precision, limits);
}

Limits limits_for(const Pass& pass, Limits limits) {
  if (pass.store.segments && pass.store.segments->scattered) limits.narrowest_run = kPeerRun;
  return limits;
}

PassPlan plan_pass(const Pass& pass, Limits limits, std::optional<BlockSize> block) {
  limits = limits_for(pass, limits);
  PassPlan plan = outline(pass, limits);
  if (pass.role == PassRole::fold || pass.role == PassRole::pack) {
    plan_without_fft(plan, pass.role == PassRole::fold ? Role::fold : Role::pack, limits);
  } else if (plan.method.is_long()) {
    plan_long_line(plan, limits);
  } else {
    plan.kernels = {whole_line_kernel(plan, limits, block)};
    if (std::optional<PassPlan> split = split_if_cheaper(plan, limits)) plan = std::move(*split);
  }
  for (KernelPlan& kernel : plan.kernels) {
    if (kernel.tile.shared_bytes > limits.shared_bytes) {
      fail<UsageError>("The device has {} bytes of shared memory, and weftfft needs at least 1 KiB.",
                       limits.shared_bytes);
    }
    kernel.tables = tables_for(plan, kernel);
    kernel.hints = hints_for_loads(plan, kernel, limits);
  }
  return plan;
}

std::string describe(const PassPlan& plan) {
  if (plan.kernels.front().role == Role::pack) return "copy into mantissas";
  if (plan.lines.kind == LineKind::copy) return describe_filtering(plan.lines) + "copy";
  const Tile& tile = plan.kernels.front().tile;
  std::string launch = fmt::format("{} and {} threads in a block", counted(tile.lines, "line"), tile.threads);
  if (tile.cluster > 1) launch += fmt::format(", in clusters of {}", tile.cluster);
  if (tile.slices > 1) launch += fmt::format(", in {} slices", tile.slices);
  if (plan.method.is_long()) {
    launch = plan.scratch_slots > 1 ? "four-step in one trip"
                                    : fmt::format("four-step in {} kernels", plan.kernels.size());
  }
  return fmt::format("{} of length {}, {}{}; {}", name_of(plan.lines.kind), plan.lines.length,
                     describe_filtering(plan.lines), describe(plan.method), launch);
}

}  // namespace weft
