#pragma once

#include <string>

#include "cli/node.hpp"
#include "cli/results.hpp"

namespace weft::cli {

/// A script for sbatch that runs the planned job with this program, from the present folder. No text of the
/// user's goes where Slurm or Bash would read it.
std::string job_script(const PlanRequest& request, const PlanResult& plan, const Node& node);

/// Where the job for a request with an input writes its result.
Location output_of(const PlanRequest& request);

}  // namespace weft::cli
