#include <gtest/gtest.h>

#include <cstdlib>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/nvidia.hpp"
#include "local/planner/pass_plan.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/dice.hpp"

// Plans, without compiling, every kind and precision at many lengths, and holds each kernel to the device's
// limits.
namespace weft {
namespace {

constexpr Index kLongest = 100000;
constexpr Index kBatch = 1000;

std::vector<Limits> devices() {
  std::vector<Limits> all;
  for (const Bytes shared : {32_KiB, 48_KiB, 99_KiB, 227_KiB}) {
    for (const int threads : {256, 1024}) {
      all.push_back(
          {.shared_bytes = shared, .threads_per_block = threads, .shared_bytes_per_unit = shared + 1_KiB});
    }
  }
  all.push_back(with_nvidia_rules(all[3], Backend::opencl, 90, 50_MiB));
  all.push_back(with_nvidia_rules(all[7], Backend::cuda, 90, 50_MiB));
  return all;
}

// What the generator will index, worked out here from the pitches and not taken from the tile's own total.
Bytes shared_reach(const PassPlan& plan, const KernelPlan& kernel) {
  const Tile& tile = kernel.tile;
  const Bytes point = bytes_of(complex_of(plan.lines.precision()));
  const auto staged = [&](const StagingArea& area, Index length, Bytes bytes) {
    const Index last = length - 1 + (area.run > 0 ? (length - 1) / area.run : 0);
    return area ? ((tile.lines - 1) * area.pitch + last + 1) * bytes : 0;
  };
  const Index parts = plan.method.cofactor();
  const Shape& radices = plan.method.levels[kernel.level];
  const Index line = (radices[0] / tile.cluster - 1) * tile.top_pitch +
                     (product(radices) + (plan.method.outer_stages > 0 ? parts : 0)) / radices[0];
  const bool exchanges = radices.size() > 1 && kernel.role != Role::untangle;
  return std::max(
      {exchanges
           ? ((tile.lines / tile.slices - 1) * tile.line_pitch + (line - 1) * tile.point_pitch + 1) * point
           : 0,
       staged(tile.input, plan.lines.load.length, bytes_of(plan.lines.load.element)),
       plan.reduction.is_paired
           ? staged(tile.output, plan.reduction.length, point)
           : staged(tile.output, plan.lines.store.length, bytes_of(plan.lines.store.element)),
       plan.method.algorithm == Algorithm::rader ? (tile.spare_start + (parts + 1) * tile.lines) * point
                                                 : 0});
}

const char* fault_of(const PassPlan& plan, const Limits& limits) {
  const Index core = plan.reduction.length;
  const Index fft = plan.method.fft_length();
  if (plan.method.algorithm == Algorithm::direct && fft != core) return "the radices' product is wrong";
  if (plan.method.algorithm == Algorithm::rader &&
      (fft != core - plan.method.cofactor() || plan.method.is_long()))
    return "a bad Rader";
  if (plan.method.algorithm == Algorithm::bluestein &&
      fft < (plan.method.is_halved ? core + core / 2 : 2 * core - 2))
    return "too little padding";
  for (const Shape& level : plan.method.levels) {
    if (std::ranges::max(level) > kLargestRadix) return "a radix is too large";
  }
  for (const KernelPlan& kernel : plan.kernels) {
    const Tile& tile = kernel.tile;
    if (tile.shared_bytes > limits.shared_bytes) return "too much shared memory";
    if (shared_reach(plan, kernel) > tile.shared_bytes) return "shared memory is overrun";
    if (tile.threads < 1 || tile.threads > limits.threads_per_block) return "a bad number of threads";
    if (tile.threads * tile.blocks_per_unit * 32 > limits.registers_per_unit) return "too few registers";
    if (tile.lines % tile.load_lanes != 0 || tile.lines % tile.store_lanes != 0)
      return "lanes do not divide lines";
    if (kernel.role == Role::whole && plan.reduction.is_paired && !tile.output && !plan.has_paired_stage)
      return "pairs have nowhere to meet";
    if (tile.slices > 1 && (tile.threads % tile.lines != 0 || tile.lines % tile.slices != 0))
      return "a thread changes its slice";
    if (tile.cluster > limits.largest_cluster) return "too large a cluster";
    if (kernel.tables.size() > kMostTables) return "too many tables";
  }
  return nullptr;
}

// The inverse of a DCT or DST is another kind's forward, and c2c's is the same kernel.
std::vector<Pass> passes_of(Index length) {
  std::vector<Pass> passes;
  for (const Kind kind : kAllKinds) {
    if (kind == Kind::dct1 && length == 1) continue;
    for (const Element precision : {f32, f64}) {
      for (const int axis : {0, 1}) {
        Transform transform{{kBatch, kBatch}, {Kind::none, Kind::none}, precision};
        transform.shape[axis] = length;
        transform.kinds[axis] = kind;
        transform = checked(transform);
        const Form input{transform.shape, transform.element};
        const std::vector<Pass> forward = passes_along(transform, Direction::forward, {axis}, input);
        passes.push_back(forward.empty() ? copy_pass(input) : forward.front());
        if (kind == Kind::r2c)
          passes.push_back(passes_along(transform, Direction::inverse, {axis}, passes.back().target)[0]);
      }
    }
  }
  return passes;
}

void expect_within_limits(Index length) {
  static const std::vector<Limits> kDevices = devices();
  for (const Pass& pass : passes_of(length)) {
    for (const Limits& limits : kDevices) {
      const PassPlan plan = plan_pass(pass, limits);
      const char* fault = fault_of(plan, limits);
      ASSERT_EQ(fault, nullptr) << describe(plan) << ", " << name_of(pass.source.element) << ", axis "
                                << pass.axis << ", " << limits.shared_bytes << " bytes, "
                                << limits.threads_per_block << " threads";
    }
  }
}

TEST(Sweep, AllShortLengths) {
  for (Index length = 1; length <= 4096 && !HasFailure(); ++length) expect_within_limits(length);
}

TEST(Sweep, ASampleOfLongOnes) {
  Dice dice(1);
  for (int i = 0; i < 1500 && !HasFailure(); ++i) expect_within_limits(dice.between(4097, kLongest));
}

TEST(Sweep, EveryLength) {
  if (std::getenv("WEFTFFT_FULL_SWEEP") == nullptr)
    GTEST_SKIP() << "Set WEFTFFT_FULL_SWEEP=1 for this long test.";
  for (Index length = 1; length <= kLongest && !HasFailure(); ++length) expect_within_limits(length);
}

}  // namespace
}  // namespace weft
