#pragma once

#include <optional>

#include "cli/results.hpp"
#include "cli/strategy.hpp"

// What a job would do on nodes that are only described. Nothing here touches MPI.
namespace weft::cli {

/// Without `ranks` or a grid, on the fewest whole nodes that hold the volume on their devices, unless the
/// flags ask for streaming. Throws MemoryError as the job would.
PlanResult dry_run(const Work& work, const MachineFlags& machine, const Node& node, std::optional<int> ranks);

}  // namespace weft::cli
