#include "transpose/network.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "device/box_copy.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/node_compiler.hpp"

namespace weft {
namespace {

// Notes why a transport is passed over, or refuses if it is the one that was asked for.
bool accept(Topology& topology, Transport transport, std::optional<Transport> wish, std::string reason) {
  if (reason.empty()) return true;
  if (reason.ends_with('.')) reason.pop_back();
  if (wish == transport)
    fail<UsageError>("The transport {} is not available: {}.", name_of(transport), reason);
  topology.reasons.push_back(fmt::format("not {}: {}", name_of(transport), reason));
  return false;
}

// Collective. What to add to the reason why links failed, if a rank sees fewer GPUs than its machine's ranks
// have.
std::string hint_at_binding(const Communicator& world, const Locality& locality, const Driver& driver) {
  const auto in_use = std::ranges::count(locality.machine.gather(locality.device_mates.rank()), 0);
  const auto seen = together(world, [&] { return std::ssize(usable_devices(driver.info().backend)); });
  if (world.all(seen >= in_use)) return {};
  return " (GPU binding hides a node's GPUs from each other: under Slurm, use --gpus-per-node and "
         "--gpu-bind=none, not --gpus-per-task)";
}

// A node whose links fail falls back alone, and the other nodes keep theirs.
std::string form_peer_groups(Network& network, const Communicator& world, const Device& device) {
  Driver& driver = driver_of(device);
  std::string reason = obstacle(world, [&] {
    if (driver.peer_access() == nullptr)
      fail<UsageError>("ranks cannot map each other's memory under {}", name_of(driver.info().backend));
  });
  const Communicator& node = network.locality.node;
  if (!reason.empty() || world.all(node.size() == 1)) return reason;

  const std::vector<Program> programs =
      together(world, [&] { return bundle(driver, {box_copy_kernel(sizeof(float), limits_of(device))}); });
  const std::vector<Binary> binaries = compile_together(world, network.locality.machine, driver, programs);
  const auto kernels = together(world, [&] { return load_kernels(driver, programs, binaries); });
  reason = obstacle(world, [&] {
    if (node.size() > 1)
      network.peer_group =
          std::make_unique<PeerGroup>(node, world.rank(), driver, limits_of(device), *kernels.front());
  });
  network.topology.peer_group_of =
      world.gather(network.peer_group ? network.peer_group->ranks().front() : world.rank());
  if (reason.empty()) return reason;
  if (reason.ends_with('.')) reason.pop_back();
  return reason + hint_at_binding(world, network.locality, driver);
}

}  // namespace

Network::Network(const Communicator& world, const Device& device, std::optional<Transport> wish,
                 const RuledOut& ruled_out)
    : locality(world, driver_of(device)),
      topology{.node_of = locality.node_of, .peer_group_of = std::vector<int>(world.size())} {
  std::iota(topology.peer_group_of.begin(), topology.peer_group_of.end(), 0);
  topology.least_chunk = world.gather(limits_of(device).least_chunk).front();
  const bool is_open = wish.value_or(Transport::peer) == Transport::peer;
  if (is_open) {
    const std::string reason = ruled_out.contains(Transport::peer) ? ruled_out.at(Transport::peer)
                                                                   : form_peer_groups(*this, world, device);
    if (wish && !reason.empty()) {
      if (peer_group) peer_group->unmap();
      world.barrier();
    }
    accept(topology, Transport::peer, wish, reason);
    if (!topology.has_messages()) {
      // One peer group, or a lone rank, needs no message transport. The field then only names the transport
      // in reports.
      topology.message_transport = wish.value_or(Transport::mpi);
      return;
    }
  }

  const Driver& driver = driver_of(device);
  const auto try_transport = [&](Transport message_transport, const auto& check) {
    if (!is_open && wish != message_transport) return false;
    const bool works = accept(
        topology, message_transport, wish,
        ruled_out.contains(message_transport) ? ruled_out.at(message_transport) : obstacle(world, check));
    if (works) topology.message_transport = message_transport;
    return works;
  };
  if (!try_transport(Transport::nccl, [&] { check_nccl_serves(locality, driver); })) {
    try_transport(Transport::mpi_device, [&] { check_mpi_takes(driver); });
  }
}

std::unique_ptr<MessageTransport> Network::make_message_transport(const Communicator& world,
                                                                  const Device& device,
                                                                  std::span<const Exchange> exchanges,
                                                                  Residence residence) const {
  if (std::ranges::none_of(exchanges, &Exchange::needs_messages)) return nullptr;
  if (topology.message_transport == Transport::nccl) return make_nccl_transport(world, device, exchanges);
  Driver& driver = driver_of(device);
  if (residence == Residence::host) return make_direct_transport(world, driver);
  if (topology.message_transport == Transport::mpi) return make_staged_transport(world, driver, exchanges);
  // Once it has seen a device pointer, Open MPI looks for the context at its next message of any kind to
  // each rank, and gives up direct copies to that rank if there is none. MPI_Finalize needs it too.
  together(world, [&] { driver.stay_current(); });
  return make_direct_transport(world, driver);
}

}  // namespace weft
