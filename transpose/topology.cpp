#include "transpose/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "transpose/names.hpp"

namespace weft {

bool Topology::has_peer_groups() const {
  for (int rank = 0; rank < ranks(); ++rank) {
    if (peer_group_of[rank] != rank) return true;
  }
  return false;
}

bool Topology::has_messages() const { return std::ranges::max(peer_group_of) > 0; }

Bytes Topology::reserve() const {
  const Bytes usual = traits_of(message_transport).reserve;
  return usual > 0 ? std::max(usual, measured_reserve) : 0;
}

Topology Topology::staged() const {
  Topology topology{.node_of = node_of,
                    .peer_group_of = node_of,
                    .least_chunk = least_chunk,
                    .shared_bytes = shared_bytes,
                    .ranks_on_device = ranks_on_device};
  std::iota(topology.peer_group_of.begin(), topology.peer_group_of.end(), 0);
  return topology;
}

Topology uniform_topology(int ranks, int ranks_per_node, bool peer_within_nodes,
                          Transport message_transport) {
  Topology topology{.message_transport = message_transport};
  for (int rank = 0; rank < ranks; ++rank) {
    topology.node_of.push_back(rank / ranks_per_node * ranks_per_node);
    topology.peer_group_of.push_back(peer_within_nodes ? topology.node_of.back() : rank);
  }
  return topology;
}

TransportTraits traits_of(Transport message_transport) {
  if (message_transport == Transport::nccl) return {.reserve = 512_MiB, .warms_up = true};
  return {.gathers_runs = message_transport == Transport::mpi};
}

bool has_own_link(const ProcessGroup& group, const Topology& topology) {
  return std::ranges::max(topology.node_of) > 0 && spans_peer_groups(group, topology.peer_group_of) &&
         !spans_peer_groups(group, topology.node_of);
}

std::string describe(const Topology& topology) {
  if (!topology.has_peer_groups() || !topology.has_messages())
    return std::string(name_of(topology.transport()));
  return fmt::format("peer within nodes and {} between them", name_of(topology.message_transport));
}

}  // namespace weft
