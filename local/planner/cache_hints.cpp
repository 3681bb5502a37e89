#include "local/planner/cache_hints.hpp"

#include "core/element.hpp"

namespace weft {
namespace {

// Fetching a shorter run from each row ahead of time costs more than it saves.
constexpr Bytes kShortestFetch = 64;

}  // namespace

CacheHints hints_for_loads(const PassPlan& plan, const KernelPlan& kernel, const Limits& limits) {
  const LineAccess& load = plan.lines.load;
  const Bytes element = bytes_of(load.element);
  const Bytes line = load.length * element;
  // What is small is in the cache already, or over before a hint could pay.
  const bool is_large = plan.lines.count() * line > 4 * limits.prefetch_bytes;
  if (limits.prefetch_bytes == 0 || kernel.role != Role::whole || !is_large || load.bits > 0) return {};

  const Tile& tile = kernel.tile;
  const CacheHints ahead{std::max<Index>(1, limits.prefetch_bytes / (tile.lines * line)) * tile.lines};
  if (!has_columns(load)) return load.neighbours == 1 && load.along.fixed == 1 ? ahead : CacheHints{};
  if (tile.lines * element >= kShortestFetch) return ahead;
  // A compiler merges the plain loads of an element that is wanted twice, and not the hinted ones.
  const bool loads_twice =
      plan.lines.pad || plan.lines.kind == LineKind::dct1 || plan.lines.kind == LineKind::dst1;
  return {.loads_widely = !loads_twice};
}

}  // namespace weft
