#include "transpose/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "transpose/names.hpp"

namespace weft {

bool Wiring::has_islands() const {
  for (int rank = 0; rank < ranks(); ++rank) {
    if (island_of[rank] != rank) return true;
  }
  return false;
}

bool Wiring::has_messages() const { return std::ranges::max(island_of) > 0; }

Wiring uniform_wiring(int ranks, int ranks_per_node, bool peer_within_nodes, Transport courier) {
  Wiring wiring{.courier = courier};
  for (int rank = 0; rank < ranks; ++rank) {
    wiring.node_of.push_back(rank / ranks_per_node * ranks_per_node);
    wiring.island_of.push_back(peer_within_nodes ? wiring.node_of.back() : rank);
  }
  return wiring;
}

CourierTraits traits_of(Transport courier) {
  if (courier == Transport::nccl)
    return {.receives_early = true, .reserve_per_circle = 512_MiB, .greets = true};
  return {.receives_early = courier == Transport::mpi_device, .blocks_host = true};
}

std::string describe(const Wiring& wiring) {
  if (!wiring.has_islands() || !wiring.has_messages()) return std::string(name_of(wiring.transport()));
  return fmt::format("peer within nodes and {} between them", name_of(wiring.courier));
}

}  // namespace weft
