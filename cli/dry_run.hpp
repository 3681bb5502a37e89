#pragma once

#include <optional>

#include "cli/results.hpp"
#include "cli/strategy.hpp"

// What a job would do on nodes that are only described. Nothing here touches MPI.
namespace weft::cli {

/// Without `ranks` or a grid, on the fewest whole nodes that hold the volume on their devices, unless the
/// flags ask for streaming. Throws MemoryError as the job would.
PlanResult dry_run(const Work& work, const MachineFlags& machine, const Node& node, std::optional<int> ranks);

/// The same on the fewest whole nodes, and then on each power of two of nodes, up to `most_ranks`.
std::vector<ScalingRow> scaling_of(const Work& work, const MachineFlags& machine, const Node& node,
                                   std::optional<int> most_ranks);

}  // namespace weft::cli
