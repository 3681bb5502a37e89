#pragma once

#include <filesystem>
#include <string>

#include "cli/results.hpp"

namespace weft::cli {

struct JobPaths {
  std::filesystem::path program{};
  /// What the request's paths start from.
  std::filesystem::path folder{};
};

/// A script for sbatch that runs the planned job. No text of the user's goes where Slurm or Bash would read
/// it.
std::string job_script(const PlanRequest& request, const PlanResult& plan, const JobPaths& paths);

/// Where the job for a request with an input writes its result.
Location output_of(const PlanRequest& request);

}  // namespace weft::cli
