#pragma once

#include <string>

#include "transpose/topology.hpp"

namespace weft {

/// Collective. Sends a test pattern between ranks of different peer groups, by a message transport, and
/// checks it. Returns the slowest rank's seconds for that, or throws on all ranks.
double try_link(const Communicator& world, const Locality& locality, const Device& device,
                const Topology& topology, Transport transport);

/// One line that tells machines apart whose links may differ in speed. It is the same for any set of like
/// nodes, so a later job need not time them again.
std::string describe_links(const Device& device, const Topology& topology);

}  // namespace weft
