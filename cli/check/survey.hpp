#pragma once

#include <vector>

#include "cli/check/findings.hpp"
#include "transpose/locality.hpp"

// What the check finds without any transport. All of it is collective.
namespace weft::cli {

std::vector<RankFindings> survey_ranks(const Communicator& comm, const Locality& locality,
                                       const Device& device);

/// The size of the arrays with which speeds are measured. It leaves room on every rank's device and host.
Bytes measuring_bytes(const Communicator& comm, const Locality& locality, const Device& device);

/// All ranks copy at once, as they do in a job, so ranks that share a bus share its speed.
CopySpeeds measure_copies(const Communicator& comm, const Device& device, Bytes bytes);

}  // namespace weft::cli
