#include "cli/dry_run.hpp"

#include <algorithm>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "dist/job_size.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

constexpr Bytes kAmpleMemory = Bytes{1} << 60;

struct Hardware {
  Cluster cluster;
  Budgets budgets;
};

Hardware hardware_of(const Node& node, const MachineFlags& machine, int ranks) {
  const int on_host = std::min(ranks, node.ranks);
  const auto on_device = static_cast<int>(ceil_div(on_host, node.devices));
  const HostMemory host = node.host.value_or(HostMemory{kAmpleMemory, kAmpleMemory});

  std::vector<Transport> usable = node.transports;
  if (on_device > 1) std::erase(usable, Transport::nccl);
  const Transport wish = machine.transport.value_or(usable.front());
  if (std::ranges::count(usable, wish) == 0)
    fail<UsageError>("The transport {} is not available on such nodes.", name_of(wish));
  std::erase(usable, Transport::peer);
  const Bytes free = node.device.is_gpu ? node.free_memory - (on_device - 1) * kContextBytes
                                        : std::min(node.free_memory, host.available);
  return {{.ranks = ranks,
           .ranks_per_node = on_host,
           .limits = node.limits,
           .peer_within_nodes = wish == Transport::peer,
           .message_transport = wish == Transport::peer ? usable.front() : wish,
           .device_memory = std::max<Bytes>(0, free) / on_device,
           .host_memory = host.available / on_host},
          budgets_of({node.device.memory, on_device, host, on_host}, machine.budgets)};
}

Request request_on(const Hardware& hardware, const Work& work, const MachineFlags& machine) {
  const Options options = options_for(work, machine, hardware.budgets, hardware.cluster.ranks);
  return with_free_arrays(request_for(work.transform, options), work);
}

std::optional<int> fewest_on(const Node& node, const Work& work, const MachineFlags& machine) {
  const auto fewest_like = [&](int ranks) {
    const Hardware hardware = hardware_of(node, machine, ranks);
    return fewest_ranks(request_on(hardware, work, machine), hardware.cluster);
  };
  // On a node that is not full, each rank has more of its memory.
  for (int ranks = 1; node.host && ranks < node.ranks && ranks <= node.devices; ++ranks) {
    if (fewest_like(ranks).value_or(kMostRanks) <= ranks) return ranks;
  }
  return fewest_like(std::max(2, node.ranks));
}

JobSizes sizes_on(const Node& node, const Work& work, MachineFlags machine) {
  const std::optional<int> fitting = fewest_on(node, work, machine);
  if (!fitting) {
    fail<MemoryError>(
        "A {} transform fits on no number of such ranks up to {}. Pass --ranks to see what it needs.",
        describe(work.transform), kMostRanks);
  }
  if (machine.mode) return {*fitting, machine.mode == Mode::fast ? fitting : std::nullopt};
  machine.mode = Mode::fast;
  return {*fitting, fewest_on(node, work, machine)};
}

// Each rank is taken to send an equal share, over one kind of link at a time.
std::optional<double> exchange_seconds(const Node& node, const Estimate& found) {
  const Topology& topology = found.topology;
  double seconds = 0;
  for (const auto& [bytes, transport, link] :
       {std::tuple(found.bytes_within_nodes, topology.transport(), &LinkBandwidths::within_nodes),
        std::tuple(found.bytes_between_nodes, topology.message_transport, &LinkBandwidths::between_nodes)}) {
    if (bytes == 0) continue;
    const auto measured = node.bandwidths.find(transport);
    if (measured == node.bandwidths.end() || !(measured->second.*link)) return std::nullopt;
    seconds += static_cast<double>(bytes) / topology.ranks() / *(measured->second.*link);
  }
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

PlanResult dry_run(const Work& work, const MachineFlags& machine, const Node& node,
                   std::optional<int> ranks) {
  if (!node.host && machine.budgets.host && machine.budgets.host->percent != 0)
    fail<UsageError>("The host memory beside a --gpu is unknown. Give --host-budget as a size.");
  if (!ranks && machine.grid)
    ranks = static_cast<int>(std::min<Index>(Index{machine.grid->p} * machine.grid->q, kMostRanks));
  const std::optional<JobSizes> sizes = ranks ? std::nullopt : std::optional(sizes_on(node, work, machine));
  const Hardware hardware = hardware_of(node, machine, sizes ? sizes->fitting : *ranks);
  const Cluster& cluster = hardware.cluster;
  const Budgets& budgets = hardware.budgets;

  const Request request = request_on(hardware, work, machine);
  const Estimate found = estimate(
      request, cluster, [&](Residence residence) { return where_it_fits(request, residence, cluster); });
  if (!found.refusal.empty()) throw MemoryError(found.refusal);
  const Buffers buffers = buffers_within(budgets.host - found.host_bytes, work, cluster.ranks);
  return {.transform = work.transform,
          .setup = {.device = node.device,
                    .ranks = cluster.ranks,
                    .ranks_on_device = budgets.ranks_on_device,
                    .grid = found.grid,
                    .topology = found.topology,
                    .placement = found.placement,
                    .mode = found.mode,
                    .memory = found.memory,
                    .buffers = buffers,
                    .host_bytes = found.host_bytes + buffers.total},
          .nodes = static_cast<int>(ceil_div(cluster.ranks, cluster.ranks_per_node)),
          .ranks_per_node = cluster.ranks_per_node,
          .devices_per_node = std::min(node.devices, cluster.ranks_per_node),
          .device_budget = std::min(cluster.device_memory, budgets.device.value_or(cluster.device_memory)),
          .estimate = found,
          .exchange_seconds = budgets.ranks_on_device == 1 ? exchange_seconds(node, found) : std::nullopt,
          .sizes = sizes};
}

}  // namespace weft::cli
