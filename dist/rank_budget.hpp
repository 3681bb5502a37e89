#pragma once

#include <weftfft/device.hpp>

#include "graph/budget.hpp"
#include "transpose/locality.hpp"

namespace weft {

/// Collective. This rank's share of what is free on its device and on its host, under the caller's terms.
Budget rank_budget(const Communicator& world, const Locality& locality, const Device& device,
                   const MemoryTerms& terms);

}  // namespace weft
