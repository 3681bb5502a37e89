#include "cli/dry_run.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <ranges>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "dist/job_size.hpp"
#include "nufft/grid_request.hpp"
#include "tomo/pipeline/volume_layout.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

constexpr Bytes kAmpleMemory = Bytes{1} << 60;

struct Hardware {
  Cluster cluster;
  Budgets budgets;
};

// For this machine, whose speeds are unknown.
Rates assumed_rates(const DeviceInfo& device) {
  if (device.is_gpu) return {};
  return {.memory = 10e9,
          .flops_f32 = 4e9,
          .flops_f64 = 2e9,
          .within_node = 2e9,
          .host_link = 2e9,
          .network = 2e9};
}

struct KnownRates {
  Rates rates;
  /// Whether a check or a flag gave the link's speed.
  bool knows_node = false;
  bool knows_network = false;
};

// With these transports within nodes and between them.
KnownRates rates_of(const Node& node, const MachineFlags& machine, int on_host, Transport within,
                    Transport between) {
  const auto measured = [&](Transport transport) {
    const auto found = node.bandwidths.find(transport);
    return found == node.bandwidths.end() ? LinkBandwidths{} : found->second;
  };
  std::optional<double> near = measured(within).within_nodes;
  std::optional<double> far = measured(between).between_nodes;
  Rates rates = node.rates.value_or(assumed_rates(node.device));
  // A job that only falls back on the host does not use the link that the flag describes.
  const bool asks_for_host =
      machine.mode == Mode::streamed || machine.transport.value_or(node.transports.front()) == Transport::mpi;
  if (node.node_bandwidth && (asks_for_host || within != Transport::mpi)) near = node.node_bandwidth;
  if (asks_for_host) rates.host_link = node.node_bandwidth.value_or(rates.host_link);
  if (node.network_bandwidth) far = *node.network_bandwidth / std::min(node.devices, on_host);
  rates.within_node = near.value_or(within == Transport::mpi ? rates.host_link : rates.within_node);
  rates.network = far.value_or(rates.network);
  // A check measures the link to the host even where ranks share a device. A preset has no `host`.
  return {rates, near || (within == Transport::mpi && node.rates && node.host), far.has_value()};
}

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
  const Transport between = wish == Transport::peer ? usable.front() : wish;
  // Of this machine no more is known than a job knows, so the dry run chooses as the job will.
  const Machine ranking =
      node.rates || node.node_bandwidth || node.network_bandwidth
          ? Machine{rates_of(node, machine, on_host, wish, between).rates, node.limits, on_device}
          : Machine{.ranks_on_device = on_device};
  return {{.ranks = ranks,
           .ranks_per_node = on_host,
           .limits = node.limits,
           .peer_within_nodes = wish == Transport::peer,
           .message_transport = between,
           .device_memory = std::max<Bytes>(0, free) / on_device,
           .host_memory = host.available / on_host,
           .machine = ranking},
          budgets_of({node.device.memory, on_device, host, on_host}, machine.budgets)};
}

Request request_on(const Hardware& hardware, const Work& work, const MachineFlags& machine) {
  const Options options = options_for(work, machine, hardware.budgets, hardware.cluster.ranks);
  if (work.nonuniform) return nufft::grid_request(work.nonuniform->first, work.nonuniform->second, options);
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

void check_host_budget(const MachineFlags& machine, const Node& node) {
  if (!node.host && machine.budgets.host && machine.budgets.host->percent != 0)
    fail<UsageError>("The host memory beside a --gpu is unknown. Give --host-budget as a size.");
}

void add_prediction(PlanResult& plan, const Problem& problem, const Node& node, const MachineFlags& machine) {
  const Estimate& found = plan.estimate;
  const Topology& topology = found.topology;
  const auto [rates, knows_node, knows_network] =
      rates_of(node, machine, plan.ranks_per_node, topology.transport(), topology.message_transport);
  const int sharers = plan.setup.ranks_on_device;
  plan.predicted =
      predict(problem, found.decomposition, topology, found.candidate, {rates, node.limits, sharers});
  plan.rates = rates;
  const bool stays_on_device = plan.devices_per_node == 1 && topology.has_peer_groups();
  if (!node.rates) plan.assumed.emplace_back("device");
  if (found.bytes_within_nodes > 0 && !knows_node && !stays_on_device) plan.assumed.emplace_back("node");
  if (found.bytes_between_nodes > 0 && !knows_network) plan.assumed.emplace_back("network");
  if (!node.bandwidths.empty() && plan.assumed.empty() && sharers == 1 && plan.predicted.transfers > 0)
    plan.exchange_seconds = plan.predicted.transfers;
}

}  // namespace

PlanResult dry_run(const Work& work, const MachineFlags& machine, const Node& node,
                   std::optional<int> ranks) {
  check_host_budget(machine, node);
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
  PlanResult plan{
      .transform = work.transform,
      .setup = {.device = node.device,
                .ranks = cluster.ranks,
                .ranks_on_device = budgets.ranks_on_device,
                .grid = found.grid,
                .topology = found.topology,
                .placement = found.placement,
                .mode = found.mode,
                .memory = found.memory,
                .buffers = buffers,
                .host_bytes = found.host_bytes + buffers.total,
                .tolerance = machine.tolerance,
                .bytes_sent = found.bytes_within_nodes + found.bytes_between_nodes,
                .wire_bits = wire_bits_in(found.forward_steps)},
      .nodes = static_cast<int>(ceil_div(cluster.ranks, cluster.ranks_per_node)),
      .ranks_per_node = cluster.ranks_per_node,
      .devices_per_node = std::min(node.devices, cluster.ranks_per_node),
      .device_budget = std::min(cluster.device_memory, budgets.device.value_or(cluster.device_memory)),
      .estimate = found,
      .sizes = sizes};
  add_prediction(plan, request.problem, node, machine);
  return plan;
}

std::vector<ScalingRow> scaling_of(const Work& work, const MachineFlags& machine, const Node& node,
                                   std::optional<int> most_ranks) {
  constexpr int kUsualNodes = 64;
  constexpr int kUsualGrowth = 8;
  const auto first = static_cast<int>(ceil_div(sizes_on(node, work, machine).fitting, node.ranks));
  const auto usual =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(kUsualNodes, kUsualGrowth * first))));
  const int most = most_ranks.value_or(std::min(usual, kMostRanks / node.ranks) * node.ranks);
  std::vector<ScalingRow> rows;
  for (int nodes = first;; nodes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(nodes + 1)))) {
    const int ranks = std::min(nodes * node.ranks, most);
    try {
      const PlanResult plan = dry_run(work, machine, node, ranks);
      const Setup& setup = plan.setup;
      rows.push_back({plan.nodes, ranks, plan.ranks_per_node, setup.grid, setup.topology.transport(),
                      setup.transport_between_nodes(), setup.mode, setup.memory.device_total(),
                      setup.host_bytes, plan.predicted, plan.assumed});
    } catch (const MemoryError&) {
      // More ranks do not always need less, so a size may be missing.
      if (ranks == most && rows.empty()) throw;
    }
    if (ranks == most) return rows;
  }
}

TiltedPlanResult dry_run(const tomo::Geometry& geometry, const MachineFlags& machine, const Node& node,
                         std::optional<int> ranks) {
  check_host_budget(machine, node);
  const auto on = [&](int count) {
    const auto [cluster, budgets] = hardware_of(node, machine, count);
    const Bytes budget = tomo::device_room(cluster.device_memory, budgets.device);
    const tomo::TiltedLayout layout(geometry, count, {budget, budgets.host}, {tomo::driver_room(node.device)},
                                    node.limits);
    const tomo::PlanePlan& plan = layout.plan;
    const Shape scan{plan.scan.lines.length, plan.scan.layers, plan.scan.line_length};
    const Shape volume{plan.volume.layers, plan.volume.line_length, plan.volume.line_length};
    const Bytes moved =
        plan.planes().length * (scan[0] * scan[2] + volume[1] * volume[2]) * 2 * tomo::kValueBytes;
    return TiltedPlanResult{scan,
                            volume,
                            node.device,
                            count,
                            cluster.ranks_per_node,
                            plan.planes().length,
                            plan.is_on_host,
                            layout.footprint,
                            budget,
                            moved - moved / count};
  };
  if (ranks) return on(*ranks);
  const auto holds_planes = [&](int nodes) {
    try {
      return !on(nodes * node.ranks).are_planes_on_host;
    } catch (const MemoryError&) {
      return false;
    }
  };
  // With one plane for each rank, more ranks lower nothing.
  const auto most = static_cast<int>(
      ceil_div(std::min<Index>(tomo::PlanePlan(geometry, 1).planes().length, kMostRanks), node.ranks));
  const auto counts = std::views::iota(1, most);
  return on(node.ranks *
            (1 + static_cast<int>(std::ranges::partition_point(counts, std::not_fn(holds_planes)) -
                                  counts.begin())));
}

}  // namespace weft::cli
