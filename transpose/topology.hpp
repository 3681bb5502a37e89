#pragma once

#include <algorithm>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

#include "transpose/message_transport.hpp"

namespace weft {

/// How the ranks of a job reach each other, as the planner sees it. The topology is the same on all of them.
struct Topology {
  /// For each rank, the lowest rank of its node, and the lowest of those that it can store into.
  std::vector<int> node_of{};
  std::vector<int> peer_group_of{};
  /// What carries messages between peer groups.
  Transport message_transport = Transport::mpi;
  Bytes least_chunk = Limits{}.least_chunk;
  /// The least that a block has on any rank's device.
  Bytes shared_bytes = std::numeric_limits<Bytes>::max();
  /// The most ranks that share one device.
  int ranks_on_device = 1;
  /// What NCCL has been seen to take.
  Bytes measured_reserve = 0;
  /// Why the better transports were passed over.
  std::vector<std::string> reasons{};

  [[nodiscard]] int ranks() const { return static_cast<int>(node_of.size()); }
  [[nodiscard]] Index peer_group_size(int rank) const {
    return std::ranges::count(peer_group_of, peer_group_of[rank]);
  }
  [[nodiscard]] bool has_peer_groups() const;
  [[nodiscard]] bool has_messages() const;
  /// `peer` if any ranks use it, else the message transport.
  [[nodiscard]] Transport transport() const {
    return has_peer_groups() ? Transport::peer : message_transport;
  }
  /// Whether all that ranks exchange goes through host memory, by the transport `mpi`.
  [[nodiscard]] bool is_staged() const { return transport() == Transport::mpi; }
  /// The device memory that the message transport's library takes.
  [[nodiscard]] Bytes reserve() const;
  /// The same nodes with that transport alone.
  [[nodiscard]] Topology staged() const;
};

/// Equal nodes, for planning without a job.
Topology uniform_topology(int ranks, int ranks_per_node, bool peer_within_nodes, Transport message_transport);

TransportTraits traits_of(Transport message_transport);

/// Whether the messages of such rows or columns stay within nodes, and can go on beside those between nodes.
bool has_own_link(const ProcessGroup& group, const Topology& topology);

/// "peer within nodes and nccl between them"
std::string describe(const Topology& topology);

}  // namespace weft
