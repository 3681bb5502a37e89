#pragma once

#include "cli/check/findings.hpp"
#include "cli/progress.hpp"
#include "transpose/communicator.hpp"

namespace weft::cli {

/// Collective. Surveys the ranks, and tries each transport. A transport's failure is a finding, and no error.
MachineFindings examine(const Communicator& job, const Device& device, Progress& progress);

}  // namespace weft::cli
