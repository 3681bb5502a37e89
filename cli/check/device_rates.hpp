#pragma once

#include "cli/check/findings.hpp"
#include "transpose/locality.hpp"

namespace weft::cli {

/// Collective. One rank of each device measures, since ranks that take turns on a GPU would time their turns.
/// All devices work at once, so those that share a bus share its speed.
DeviceRates measure_device_rates(const Communicator& comm, const Locality& locality, const Device& device,
                                 Bytes bytes);

}  // namespace weft::cli
