#pragma once

#include <string>
#include <vector>

#include "device/driver.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Where the ranks of a job are.
struct Locality {
  /// Collective.
  Locality(const Communicator& world, const Driver& driver);

  /// The ranks on this machine, and those of them that count as one node: all, unless WEFTFFT_NODE differs.
  Communicator machine;
  Communicator node;
  /// For each rank, the lowest rank of its node.
  std::vector<int> node_of;
  /// The ranks that have this rank's device, itself included.
  Communicator device_mates;
};

/// Collective. The ranks that pass the same text.
Communicator split_by_text(const Communicator& comm, const std::string& text);

}  // namespace weft
