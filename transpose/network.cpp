#include "transpose/network.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "core/fail.hpp"
#include "device/box_copy.hpp"
#include "device/device_state.hpp"
#include "device/kernel_cache.hpp"
#include "transpose/agreement.hpp"
#include "transpose/link_trial.hpp"
#include "transpose/log.hpp"
#include "transpose/names.hpp"
#include "transpose/node_compiler.hpp"
#include "transpose/tuning_file.hpp"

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
      together(world, [&] { return bundle(driver, {box_copy_kernel({f32}, limits_of(device))}); });
  const std::vector<Binary> binaries = compile_together(world, network.locality.machine, driver, programs);
  const auto kernels = together(world, [&] { return load_kernels(driver, programs, binaries); });
  const auto form = [&](Sharing sharing) {
    network.peer_group =
        std::make_unique<PeerGroup>(node, world.rank(), driver, limits_of(device), *kernels.front(), sharing);
  };
  reason = obstacle(world, [&] {
    if (node.size() == 1) return;
    // Containers and some drivers keep files from passing. A failure is thrown on all of the node.
    if (const std::exception_ptr failure = failure_of([&] { form(Sharing::as_files); })) {
      log_debug("peers share no files: {}", Failure::of(failure).message);
      form(Sharing::by_handles);
    }
  });
  network.topology.peer_group_of =
      world.gather(network.peer_group ? network.peer_group->ranks().front() : world.rank());
  if (reason.empty()) return reason;
  if (reason.ends_with('.')) reason.pop_back();
  return reason + hint_at_binding(world, network.locality, driver);
}

// MPI says that it takes device pointers whether or not that works on these nodes.
void probe_mpi_device(const Communicator& world, const Locality& locality, const Device& device,
                      const Topology& topology) {
  static std::atomic<int> largest_job_passed = 0;
  if (world.all(largest_job_passed >= world.size())) return;
  try_link(world, locality, device, topology, Transport::mpi_device);
  largest_job_passed = world.size();
}

// On rank 0. The winners are kept in memory too, since there may be no folder for them.
class TimedLinks {
 public:
  static std::optional<Choice> recall(const std::string& subject) {
    const std::scoped_lock lock(mutex);
    return winners.contains(subject) ? winners.at(subject) : recall_tuning(cache_folder(), subject);
  }
  static void remember(const std::string& subject, const Choice& choice) {
    const std::scoped_lock lock(mutex);
    remember_tuning(cache_folder(), subject, winners[subject] = choice);
  }

 private:
  static inline std::mutex mutex;
  static inline std::map<std::string, Choice> winners;
};

// Collective. `usable` has the preferred first, which do more without the host. A later one must be clearly
// faster to win.
Transport fastest_of(const std::vector<Transport>& usable, const Communicator& world,
                     const Locality& locality, const Device& device, Topology& topology) {
  constexpr double kMargin = 1.25;
  std::string subject = describe_links(device, topology);
  for (const Transport transport : usable) subject += fmt::format("; {}", name_of(transport));
  Choice winner = shared_choice(world, world.rank() == 0 ? TimedLinks::recall(subject) : std::nullopt);
  if (!winner.transport || std::ranges::count(usable, *winner.transport) == 0) {
    winner = {Transport::mpi};
    double shortest = INFINITY;
    bool all_work = true;
    for (const Transport transport : usable) {
      double seconds = INFINITY;
      const std::exception_ptr failure =
          failure_of([&] { seconds = try_link(world, locality, device, topology, transport); });
      if (failure) {
        all_work = accept(topology, transport, {}, Failure::of(failure).message);
        continue;
      }
      winner.decomposition +=
          fmt::format("{}{} {:.3g} ms", shortest < INFINITY ? ", " : "", name_of(transport), 1e3 * seconds);
      if (seconds * kMargin >= shortest) continue;
      shortest = seconds;
      winner.transport = transport;
    }
    // A failure may pass, so it is not remembered.
    if (all_work && world.rank() == 0) TimedLinks::remember(subject, winner);
  }
  if (!winner.decomposition.empty())
    topology.reasons.push_back("a test exchange took: " + winner.decomposition);
  return winner.transport.value();
}

}  // namespace

Network::Network(const Communicator& world, const Device& device, std::optional<Transport> wish,
                 const Findings& findings)
    : locality(world, driver_of(device)),
      topology{.node_of = locality.node_of,
               .peer_group_of = std::vector<int>(world.size()),
               .measured_reserve = findings.measured_reserve} {
  std::iota(topology.peer_group_of.begin(), topology.peer_group_of.end(), 0);
  topology.least_chunk = world.gather(limits_of(device).least_chunk).front();
  topology.shared_bytes = std::ranges::min(world.gather(limits_of(device).shared_bytes));
  topology.ranks_on_device = std::ranges::max(world.gather(locality.device_mates.size()));
  const std::map<Transport, std::string>& ruled_out = findings.ruled_out;
  const bool is_open = wish.value_or(Transport::peer) == Transport::peer;
  bool peers_have_failed = false;
  if (is_open) {
    const std::string reason = ruled_out.contains(Transport::peer) ? ruled_out.at(Transport::peer)
                                                                   : form_peer_groups(*this, world, device);
    if (wish && !reason.empty()) {
      if (peer_group) peer_group->unmap();
      world.barrier();
    }
    peers_have_failed = !accept(topology, Transport::peer, wish, reason);
    if (!topology.has_messages()) {
      // One peer group, or a lone rank, needs no message transport. The field then only names the transport
      // in reports.
      topology.message_transport = wish.value_or(Transport::mpi);
      return;
    }
  }

  const Driver& driver = driver_of(device);
  std::vector<Transport> usable;
  const auto consider = [&](Transport transport, const auto& check) {
    if (!is_open && wish != transport) return;
    if (accept(topology, transport, wish, ruled_out.contains(transport) ? ruled_out.at(transport) : check()))
      usable.push_back(transport);
  };
  consider(Transport::nccl, [&] { return obstacle(world, [&] { check_nccl_serves(locality, driver); }); });
  consider(Transport::mpi_device, [&]() -> std::string {
    if (std::string reason = obstacle(world, [&] { check_mpi_takes(driver); }); !reason.empty())
      return reason;
    // Open MPI aborts the job where it cannot map memory, so there it must not even be probed.
    if (peers_have_failed) return "MPI too would map the memory of a node's other ranks";
    return obstacle(world, [&] { probe_mpi_device(world, locality, device, topology); });
  });
  if (is_open || usable.empty()) usable.push_back(Transport::mpi);
  topology.message_transport = usable.size() > 1 && world.all(findings.may_time_links)
                                   ? fastest_of(usable, world, locality, device, topology)
                                   : usable.front();
}

}  // namespace weft
