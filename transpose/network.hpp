#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "transpose/locality.hpp"
#include "transpose/peer_group.hpp"
#include "transpose/topology.hpp"

namespace weft {

/// Transports that have failed for this job already, each with the reason.
using RuledOut = std::map<Transport, std::string>;

/// The transports of a job, which all its ranks have agreed on.
struct Network {
  /// Collective. Without a wish it takes the best that works. A wish that cannot be met is a UsageError.
  Network(const Communicator& world, const Device& device, std::optional<Transport> wish,
          const RuledOut& ruled_out);

  /// Collective. Null when the job sends no messages.
  [[nodiscard]] std::unique_ptr<MessageTransport> make_message_transport(const Communicator& world,
                                                                         const Device& device,
                                                                         std::span<const Exchange> exchanges,
                                                                         Residence residence) const;

  Locality locality;
  Topology topology;
  /// Null when this rank stores into no other.
  std::unique_ptr<PeerGroup> peer_group;
};

}  // namespace weft
