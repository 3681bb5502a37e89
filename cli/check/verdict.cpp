#include "cli/check/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/fail.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

using Remarks = std::vector<Remark>;

// Short timings scatter, so only large differences count.
constexpr double kSlowPartOfMedian = 0.5;
constexpr double kMuchFaster = 1.5;

std::string way_around_failure(const MachineFindings& findings) {
  const auto* const working = std::ranges::find_if(
      kTransports, [&](Transport each) { return findings.trial(each).status == TrialStatus::works; });
  if (is_right(findings.by_default.status))
    return "Plans do not take it by default. Do not ask for it, and do not use --tune, which may pick it.";
  if (working != kTransports.end())
    return fmt::format("Pass --transport {} to every job, or set Options::transport.", name_of(*working));
  return "Run the check on one rank, and then on one node, to tell a faulty device from a faulty network.";
}

Remarks failures_in(const MachineFindings& findings) {
  Remarks failures;
  const auto add = [&](const std::string& subject, const TransportTrial& trial) {
    const std::string_view verb = trial.status == TrialStatus::wrong   ? "gave wrong values"
                                  : trial.status == TrialStatus::fault ? "met a fault"
                                                                       : "is not available";
    failures.push_back({std::string(name_of(trial.status)),
                        fmt::format("{} {}. {}", subject, verb, trial.reason), way_around_failure(findings)});
  };
  for (const Transport transport : kTransports) {
    if (is_failure(findings.trial(transport).status))
      add(fmt::format("The transport {}", name_of(transport)), findings.trial(transport));
  }
  if (!is_right(findings.by_default.status)) add("The default transport", findings.by_default);
  return failures;
}

void warn_of_placement(const MachineFindings& findings, Remarks& warnings) {
  const std::vector<NodeClass> classes = findings.node_classes();
  const auto warn_where = [&](const std::function<bool(const NodeClass&)>& applies, const char* code,
                              std::string_view finding, const char* change) {
    std::vector<std::string> hosts;
    for (const NodeClass& nodes : classes) {
      if (applies(nodes)) hosts.insert(hosts.end(), nodes.hosts.begin(), nodes.hosts.end());
    }
    if (!hosts.empty())
      warnings.push_back({code, fmt::format("{} on {}.", finding, format_hosts(hosts)), change});
  };
  warn_where([](const NodeClass& nodes) { return !nodes.device.is_gpu; }, "cpu", "Ranks run on the CPU",
             "Ask for GPUs, as with --gpus-per-node under Slurm. 'weftfft devices' tells why none is found.");
  warn_where([](const NodeClass& nodes) { return nodes.ranks > nodes.devices_in_use; }, "shared-device",
             "Ranks share a device",
             "Start one rank for each GPU: under Slurm, make --ntasks-per-node equal to --gpus-per-node.");
  warn_where(
      [](const NodeClass& nodes) { return nodes.device.is_gpu && nodes.devices() > nodes.devices_in_use; },
      "idle-gpu", "There are GPUs that no rank uses", "Start one rank for each GPU.");
  warn_where(
      [](const NodeClass& nodes) {
        return nodes.device.backend == Backend::cuda && nodes.visible_devices < nodes.devices_in_use;
      },
      "gpu-binding", "Ranks do not see each other's GPUs",
      "Under Slurm, use --gpus-per-node and --gpu-bind=none, not --gpus-per-task. Elsewhere, do not set "
      "CUDA_VISIBLE_DEVICES for each rank.");
  if (classes.size() > 1) {
    warnings.push_back(
        {"unequal-nodes",
         fmt::format("The nodes {} and {} differ in their devices or in their number of ranks.",
                     classes[0].hosts.front(), classes[1].hosts.front()),
         "Ask for equal nodes. Ranks get equal parts, so the slowest sets the pace."});
  }
  if (findings.ranks.size() == 1) {
    warnings.push_back({"one-rank", "The job has one rank, so no transport has carried data.",
                        "Run the check under mpirun or srun, with the ranks and nodes of a real job."});
  }
}

std::string rank_name(const MachineFindings& findings, Index rank) {
  const RankFindings& found = findings.ranks.at(rank);
  return fmt::format("Rank {} ({}, device {})", rank, found.host, found.device.index);
}

void warn_of_busy_gpu(const MachineFindings& findings, Remarks& warnings) {
  const auto busy = std::ranges::find_if(findings.ranks, [](const RankFindings& rank) {
    return rank.device.is_gpu && rank.free_memory < rank.device.memory / 2;
  });
  if (busy == findings.ranks.end()) return;
  warnings.push_back(
      {"busy-gpu",
       fmt::format("{} has only {} free of {}.", rank_name(findings, busy - findings.ranks.begin()),
                   format_bytes(busy->free_memory), format_bytes(busy->device.memory)),
       "Look for other processes on that GPU."});
}

void warn_of_staging(const MachineFindings& findings, Remarks& warnings) {
  const DeviceInfo& device = findings.ranks.front().device;
  const auto lacks = [&](Transport each) { return findings.trial(each).status == TrialStatus::unavailable; };
  if (!device.is_gpu || findings.ranks.size() == 1 || !lacks(Transport::nccl) ||
      !lacks(Transport::mpi_device))
    return;
  if (!lacks(Transport::peer) && findings.node_count() == 1) return;
  warnings.push_back(
      {"through-host",
       fmt::format("Exchanges {}go through host memory.", lacks(Transport::peer) ? "" : "between nodes "),
       device.backend == Backend::cuda
           ? "Put NCCL on the library path, or build weftfft with a CUDA-aware MPI."
           : "On NVIDIA's GPUs use --backend cuda. OpenCL has no other transport."});
}

void warn_of_slow_ranks(const MachineFindings& findings, Remarks& warnings) {
  const auto warn = [&](const Speed& speed, std::string_view action, const char* change) {
    if (speed.least >= kSlowPartOfMedian * speed.median) return;
    warnings.push_back(
        {"slow-rank",
         fmt::format("{} {} at {}, and the median is {}.", rank_name(findings, speed.slowest_rank), action,
                     format_speed(speed.least), format_speed(speed.median)),
         change});
  };
  const char* const bus = "Check that GPU's PCIe link and the rank's binding to cores, or exclude the node.";
  warn(findings.copies.within_device, "copies within its device",
       "Look for another process on that GPU or for throttling, or exclude the node.");
  warn(findings.copies.to_device, "copies to its device", bus);
  warn(findings.copies.to_host, "copies from its device", bus);
  for (const LinkKind& link : kLinkKinds) {
    if (const std::optional<LinkSpeed>& speed = findings.by_default.*link.speed) {
      warn(speed->bandwidth, fmt::format("exchanges {}", link.words),
           "Check the links of that rank and of the ranks that it exchanges with.");
    }
  }
}

void warn_of_faster_transports(const MachineFindings& findings, Remarks& warnings) {
  for (const LinkKind& link : kLinkKinds) {
    const std::optional<LinkSpeed>& usual = findings.by_default.*link.speed;
    if (!usual) continue;
    LinkSpeed best = *usual;
    for (const TransportTrial& trial : findings.trials) {
      const std::optional<LinkSpeed>& other = trial.*link.speed;
      if (trial.status == TrialStatus::works && other && other->carrier != usual->carrier &&
          other->bandwidth.median > best.bandwidth.median)
        best = *other;
    }
    if (best.bandwidth.median < kMuchFaster * usual->bandwidth.median) continue;
    warnings.push_back(
        {"faster-transport",
         fmt::format("The transport {} reached {} {}, and the default, {}, reached {}.",
                     name_of(best.carrier), format_speed(best.bandwidth.median), link.words,
                     name_of(usual->carrier), format_speed(usual->bandwidth.median)),
         fmt::format("Time your transform with 'weftfft bench --transport {}', or pass --tune.",
                     name_of(best.carrier))});
  }
}

}  // namespace

Verdict verdict_on(const MachineFindings& findings) {
  Verdict verdict{.failures = failures_in(findings)};
  warn_of_placement(findings, verdict.warnings);
  warn_of_busy_gpu(findings, verdict.warnings);
  warn_of_staging(findings, verdict.warnings);
  // Ranks that share a device take turns on it, and their speeds are a matter of luck.
  if (!findings.has_shared_devices()) {
    warn_of_slow_ranks(findings, verdict.warnings);
    warn_of_faster_transports(findings, verdict.warnings);
  }
  return verdict;
}

void require_pass(const Verdict& verdict) {
  if (!verdict.has_passed()) fail<Error>("The check failed. {}", verdict.failures.front().finding);
}

}  // namespace weft::cli
