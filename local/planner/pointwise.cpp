#include "local/planner/pointwise.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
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

// Neighbouring threads mostly have the same shell, and would wait for each other in one copy.
Index copies_of_shells(Index sums, const Limits& limits) {
  constexpr Bytes kPreferred = 24_KiB;
  constexpr Index kMost = 16;
  if (sums * kDouble > std::min(limits.shared_bytes, 2 * kPreferred)) return 0;
  return std::clamp<Index>(std::min(limits.shared_bytes, kPreferred) / (sums * kDouble), 1, kMost);
}

}  // namespace

Index PointwisePlan::blocks_for(Index elements) const {
  const Index tiles = ceil_div(elements, threads * each);
  return most_blocks > 0 ? std::min(tiles, most_blocks) : tiles;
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
  if (totals > 0)
    plan.most_blocks = plan.sums_in_pairs()
                           ? kMostTotalBytes / Bytes{sizeof(PointwisePlan::Pair)} / plan.threads
                           : kMostBlocks;
  if (shells > 0) plan.shell_copies = copies_of_shells(shells * totals, limits);
  return plan;
}

}  // namespace weft
