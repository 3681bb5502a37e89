#pragma once

#include <vector>

#include "core/descriptor.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Collective over ranks of one machine. Gives each rank a descriptor for every other's file, where that has
/// one. A descriptor means nothing in another process, so they go through Unix sockets and not through MPI.
std::vector<Descriptor> share_files(const Communicator& node, const Descriptor& mine);

}  // namespace weft
