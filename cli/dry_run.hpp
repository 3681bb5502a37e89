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

/// Without `ranks`, on the fewest whole nodes whose devices hold the planes. Throws MemoryError as the job
/// would.
TiltedPlanResult dry_run(const tomo::Geometry& geometry, const MachineFlags& machine, const Node& node,
                         std::optional<int> ranks);

}  // namespace weft::cli
