#include "local/planner/pointwise.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

constexpr Bytes kDouble = sizeof(double);
// Two full waves of a reduction's blocks on an H100. More leave the host more to fetch and to add.
constexpr Index kMostBlocks = 1056;

// A thread that has less under way leaves memory idle. Neighbours mostly come from the cache.
Index elements_for_each_thread(const Statements& statements) {
  const Bytes under_way = statements.totals.empty() ? 32 : 64;
  Bytes loaded = 0;
  for (std::size_t i = 0; i < statements.arrays.size(); ++i)
    loaded += statements.is_read(i) ? bytes_of(statements.arrays[i].element) : 0;
  return ceil_div(under_way, std::max(loaded, kDouble / 2));
}

// The bytes that a thread loads for a patch of that shape.
Bytes loaded_for(const Statements& statements, const Shape& patch) {
  std::set<std::pair<std::size_t, Shape>> places;
  for (const Read& read : statements.reads) {
    for (Index element = 0; element < product(patch); ++element) {
      Shape place = place_in_patch(patch, element);
      for (std::size_t axis = 0; axis < read.offsets.size(); ++axis) place[axis] += read.offsets[axis];
      places.emplace(read.array, std::move(place));
    }
  }
  Bytes bytes = 0;
  for (const auto& [array, place] : places) bytes += bytes_of(statements.arrays[array].element);
  return bytes;
}

// Neighbours along the last axis are in the cache lines of the next threads. Along the other axes, a patch
// grows as long as that saves loads and its values fit the registers. Empty if it saves none.
Shape patch_for(const Statements& statements, const Shape& box, const Limits& limits) {
  constexpr Bytes kMostBytes = 256;
  // A CPU would take long to compile more.
  const Index most_elements = limits.is_gpu ? 16 : 4;
  if (box.empty() || product(box) == 0) return {};
  Shape patch(box.size(), 1);
  while (product(patch) < most_elements) {
    Shape best;
    Bytes least = std::min(2 * loaded_for(statements, patch), kMostBytes + 1);
    for (std::size_t axis = 0; axis + 1 < box.size(); ++axis) {
      Shape larger = patch;
      larger[axis] *= 2;
      const Bytes bytes = loaded_for(statements, larger);
      if (larger[axis] <= box[axis] && bytes < least) std::tie(best, least) = std::pair(larger, bytes);
    }
    if (best.empty()) break;
    patch = best;
  }
  return product(patch) > 1 ? patch : Shape();
}

// A layer of patches that the cache holds anyway is faster whole.
Index band_for(const PointwisePlan& plan) {
  constexpr Index kLargestWholeLayer = 1 << 20;
  constexpr Index kElementsInBand = 1 << 18;
  if (plan.patch.size() < 3 || plan.patch[0] == 1) return 0;
  const Shape& box = plan.domain.box.shape;
  const Index layer = product(box) / box[0] * plan.patch[0];
  const Index all = plan.patches()[1];
  return layer > kLargestWholeLayer ? ceil_div(all, std::min(all, layer / kElementsInBand)) : 0;
}

// Neighbouring threads mostly have the same shell, and would wait for each other in one copy.
Index copies_of_shells(Index sums, const Limits& limits) {
  constexpr Bytes kPreferred = 24_KiB;
  constexpr Index kMost = 16;
  if (sums * kDouble > std::min(limits.shared_bytes, 2 * kPreferred)) return 0;
  return std::clamp<Index>(std::min(limits.shared_bytes, kPreferred) / (sums * kDouble), 1, kMost);
}

}  // namespace

Shape place_in_patch(const Shape& patch, Index element) {
  Shape place = dense_strides(patch);
  for (std::size_t axis = 0; axis < patch.size(); ++axis) place[axis] = element / place[axis] % patch[axis];
  return place;
}

Shape PointwisePlan::patches() const {
  Shape counts(patch.size());
  std::ranges::transform(domain.box.shape, patch, counts.begin(), ceil_div);
  if (band > 0) counts[1] = round_up(counts[1], band);
  return counts;
}

Index PointwisePlan::tiles_for(Index elements) const {
  return patch.empty() ? ceil_div(elements, threads * each) : ceil_div(product(patches()), threads);
}

Index PointwisePlan::blocks_for(Index elements) const {
  return most_blocks > 0 ? std::min(tiles_for(elements), most_blocks) : tiles_for(elements);
}

Index PointwisePlan::parts_of_each(Index elements) const {
  return shells > 0 ? shells : blocks_for(elements) * (sums_in_pairs() ? threads : 1);
}

Bytes PointwisePlan::result_bytes() const {
  if (statements.totals.empty()) return 0;
  return std::ssize(statements.totals) *
         parts_of_each(domain.shape.empty() ? kMaxElements : domain.box.size()) * part_bytes();
}

PointwisePlan plan_pointwise(Statements statements, const Domain& domain, Index shells,
                             const Limits& limits) {
  const Index totals = std::ssize(statements.totals);
  if (shells < 0 || shells > kMostShells / std::max<Index>(totals, 1))
    fail<UsageError>("The number of shells is {}. All sums together may have 0 to {}.", shells, kMostShells);
  if (shells > 0 && !(limits.has_f64 && limits.adds_doubles))
    fail<UsageError>("Sums by shells need atomic additions of f64, which this device lacks.");
  const auto threads = static_cast<std::uint64_t>(std::min<Index>(
      {totals > 0 && limits.has_f64 ? 512 : 256, limits.threads_per_block, limits.shared_bytes / kDouble}));
  PointwisePlan plan{.statements = std::move(statements),
                     .domain = domain,
                     .shells = shells,
                     .threads = static_cast<Index>(std::bit_floor(threads)),
                     .largest_narrow_index = limits.largest_narrow_index};
  // A CPU gains nothing from more, and would take longer to compile it.
  plan.each = limits.is_gpu ? elements_for_each_thread(plan.statements)
                            : std::min<Index>(2, elements_for_each_thread(plan.statements));
  plan.patch = patch_for(plan.statements, domain.box.shape, limits);
  plan.band = band_for(plan);
  if (totals > 0)
    plan.most_blocks = plan.sums_in_pairs()
                           ? kMostTotalBytes / Bytes{sizeof(PointwisePlan::Pair)} / plan.threads
                           : kMostBlocks;
  if (shells > 0) plan.shell_copies = copies_of_shells(shells * totals, limits);
  return plan;
}

}  // namespace weft
