#pragma once

#include <map>
#include <memory>
#include <optional>

#include "transpose/locality.hpp"
#include "transpose/peer_group.hpp"
#include "transpose/topology.hpp"

namespace weft {

/// What is known before a job's transports are chosen, mostly from earlier tries to set that job up.
struct Findings {
  /// Transports that have failed, each with the reason.
  std::map<Transport, std::string> ruled_out{};
  /// As in Topology.
  Bytes measured_reserve = 0;
  /// Under a tight budget, NCCL must not be started just to time it.
  bool may_time_links = true;
};

/// The transports of a job, which all its ranks have agreed on.
struct Network {
  /// Collective. Without a wish it takes the best that works. A wish that cannot be met is a UsageError.
  Network(const Communicator& world, const Device& device, std::optional<Transport> wish,
          const Findings& findings);

  Locality locality;
  Topology topology;
  /// Null when this rank stores into no other.
  std::unique_ptr<PeerGroup> peer_group;
};

}  // namespace weft
