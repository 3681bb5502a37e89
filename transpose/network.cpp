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
bool accept(Wiring& wiring, Transport transport, std::optional<Transport> wish, std::string reason) {
  if (reason.empty()) return true;
  if (reason.ends_with('.')) reason.pop_back();
  if (wish == transport)
    fail<UsageError>("The transport {} is not available: {}.", name_of(transport), reason);
  wiring.reasons.push_back(fmt::format("not {}: {}", name_of(transport), reason));
  return false;
}

// Collective. What to add to the reason why links failed, if a rank sees fewer GPUs than its machine's ranks
// have.
std::string hint_at_binding(const Communicator& world, const Topology& topology, const Driver& driver) {
  const auto in_use = std::ranges::count(topology.machine.gather(topology.device_mates.rank()), 0);
  const auto seen = together(world, [&] { return std::ssize(usable_devices(driver.info().backend)); });
  if (world.all(seen >= in_use)) return {};
  return " (GPU binding hides a node's GPUs from each other: under Slurm, use --gpus-per-node and "
         "--gpu-bind=none, not --gpus-per-task)";
}

// A node whose links fail falls back alone, and the other nodes keep theirs.
std::string form_islands(Network& network, const Communicator& world, const Device& device) {
  Driver& driver = driver_of(device);
  std::string reason = obstacle(world, [&] {
    if (driver.peer_access() == nullptr)
      fail<UsageError>("ranks cannot map each other's memory under {}", name_of(driver.info().backend));
  });
  const Communicator& node = network.topology.node;
  if (!reason.empty() || world.all(node.size() == 1)) return reason;

  const std::vector<Program> programs =
      together(world, [&] { return bundle(driver, {box_copy_kernel(sizeof(float), limits_of(device))}); });
  const std::vector<Binary> binaries = compile_together(world, network.topology.machine, driver, programs);
  const auto kernels = together(world, [&] { return load_kernels(driver, programs, binaries); });
  reason = obstacle(world, [&] {
    if (node.size() > 1)
      network.island =
          std::make_unique<Island>(node, world.rank(), driver, limits_of(device), *kernels.front());
  });
  network.wiring.island_of = world.gather(network.island ? network.island->ranks().front() : world.rank());
  if (reason.empty()) return reason;
  if (reason.ends_with('.')) reason.pop_back();
  return reason + hint_at_binding(world, network.topology, driver);
}

}  // namespace

Network::Network(const Communicator& world, const Device& device, std::optional<Transport> wish,
                 const RuledOut& ruled_out)
    : topology(world, driver_of(device)),
      wiring{.node_of = topology.node_of, .island_of = std::vector<int>(world.size())} {
  std::iota(wiring.island_of.begin(), wiring.island_of.end(), 0);
  wiring.least_chunk = world.gather(limits_of(device).least_chunk).front();
  const bool is_open = wish.value_or(Transport::peer) == Transport::peer;
  if (is_open) {
    const std::string reason = ruled_out.contains(Transport::peer) ? ruled_out.at(Transport::peer)
                                                                   : form_islands(*this, world, device);
    if (wish && !reason.empty()) {
      if (island) island->unmap();
      world.barrier();
    }
    accept(wiring, Transport::peer, wish, reason);
    if (!wiring.has_messages()) {
      // One island, or a lone rank, needs no courier. The field then only names the transport in reports.
      wiring.courier = wish.value_or(Transport::mpi);
      return;
    }
  }

  const Driver& driver = driver_of(device);
  const auto try_courier = [&](Transport courier, const auto& check) {
    if (!is_open && wish != courier) return false;
    const bool works = accept(wiring, courier, wish,
                              ruled_out.contains(courier) ? ruled_out.at(courier) : obstacle(world, check));
    if (works) wiring.courier = courier;
    return works;
  };
  if (!try_courier(Transport::nccl, [&] { check_nccl_serves(topology, driver); })) {
    try_courier(Transport::mpi_device, [&] { check_mpi_takes(driver); });
  }
}

std::unique_ptr<Courier> Network::make_courier(const Communicator& world, const Device& device,
                                               std::span<const Exchange> exchanges) const {
  if (std::ranges::none_of(exchanges, &Exchange::needs_courier)) return nullptr;
  if (wiring.courier == Transport::nccl) return make_nccl_courier(world, device, exchanges);
  Driver& driver = driver_of(device);
  if (wiring.courier == Transport::mpi_device) return make_mpi_device_courier(world, driver);
  return make_staged_courier(world, driver, exchanges);
}

}  // namespace weft
