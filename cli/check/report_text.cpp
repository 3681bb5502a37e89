#include <fmt/format.h>

#include "cli/check/report.hpp"
#include "cli/rows.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

constexpr std::size_t kMostListed = 16;

std::string machine_rows(const MachineFindings& findings) {
  // MPICH's version takes many lines, and Open MPI's has its build's details after a comma.
  const std::string& mpi = findings.mpi_library;
  std::string rows = row("library", mpi.substr(0, mpi.find_first_of(",\n"))) +
                     row("job", fmt::format("{} on {}", counted(std::ssize(findings.ranks), "rank"),
                                            counted(findings.node_count(), "node")));
  const std::vector<NodeClass> classes = findings.node_classes();
  for (std::size_t i = 0; i < std::min(classes.size(), kMostListed); ++i) {
    const NodeClass& nodes = classes[i];
    rows +=
        row(i == 0 ? "nodes" : "",
            fmt::format("{}: {} on {} of {}{}", format_hosts(nodes.hosts), counted(nodes.ranks, "rank"),
                        nodes.devices_in_use, counted(nodes.devices(), nodes.device.is_gpu ? "GPU" : "CPU"),
                        nodes.hosts.size() > 1 ? " each" : "")) +
        row("", fmt::format("  {} ({}, {})", nodes.device.name, format_bytes(nodes.device.memory),
                            nodes.device.driver));
  }
  if (classes.size() > kMostListed) rows += row("", "--json lists the other nodes.");
  if (findings.ranks.size() > kMostListed) return rows + row("ranks", "--json lists them.");
  for (int i = 0; i < std::ssize(findings.ranks); ++i) {
    const RankFindings& rank = findings.ranks[i];
    rows +=
        row(i == 0 ? "ranks" : "",
            fmt::format(
                "{} on {} has {} {}, with {} free{}", i, rank.host, name_of(rank.device.backend),
                rank.device.index, format_bytes(rank.free_memory),
                rank.first_on_device == i ? "" : fmt::format(", shared with rank {}", rank.first_on_device)));
  }
  return rows;
}

std::string status_text(const TransportTrial& trial) {
  switch (trial.status) {
    case TrialStatus::works: return fmt::format("works, with an error of {:.1e}", trial.error.value_or(0));
    case TrialStatus::unused:
      return fmt::format("right, with an error of {:.1e}, but this job has no link for it",
                         trial.error.value_or(0));
    default: return fmt::format("{}: {}", name_of(trial.status), trial.reason);
  }
}

std::string trial_rows(std::string_view name, const TransportTrial& trial) {
  std::string rows = row(name, status_text(trial));
  for (const LinkKind& kind : kLinkKinds) {
    const std::optional<LinkSpeed>& link = trial.*kind.speed;
    if (!link) continue;
    rows += row(
        "",
        fmt::format("{}: {} a rank, latency {}{}", kind.words, format_speed(link->bandwidth.median),
                    format_seconds(link->latency_seconds),
                    name_of(link->carrier) == name ? "" : fmt::format(", by {}", name_of(link->carrier))));
  }
  if (is_right(trial.status) && !trial.reason.empty()) rows += row("", "Not all was timed. " + trial.reason);
  return rows;
}

std::string transport_rows(const MachineFindings& findings) {
  std::string rows = row("transform", describe(findings.transform) + ", against its known spectrum and back");
  for (const Transport transport : kTransports)
    rows += trial_rows(name_of(transport), findings.trial(transport));
  return rows + trial_rows("default", findings.by_default);
}

std::string copy_rows(const MachineFindings& findings) {
  const CopySpeeds& copies = findings.copies;
  return row("copies",
             fmt::format("{} within a device, {} to it and {} from it, a rank",
                         format_speed(copies.within_device.median), format_speed(copies.to_device.median),
                         format_speed(copies.to_host.median))) +
         (findings.has_shared_devices()
              ? row("", "Ranks share a device, so these speeds tell nothing of the links.")
              : "") +
         (findings.rates
              ? row("device",
                    fmt::format("{} in its memory, {} each way to its host, {:.4g} GFLOP/s in f32",
                                format_speed(findings.rates->memory), format_speed(findings.rates->host_link),
                                findings.rates->flops_f32 / 1e9))
              : "");
}

std::string verdict_rows(const CheckResult& result) {
  const Verdict& verdict = result.verdict;
  std::string rows =
      row("verdict", fmt::format("{} with {}, in {}", verdict.has_passed() ? "passed" : "FAILED",
                                 counted(std::ssize(verdict.warnings), "warning"),
                                 format_seconds(result.findings.seconds)));
  for (const Remark& failure : verdict.failures)
    rows += row("failure", failure.finding) + row("", failure.change);
  for (const Remark& warning : verdict.warnings)
    rows += row("warning", warning.finding) + row("", warning.change);
  return rows;
}

}  // namespace

std::string as_text(const CheckResult& result) {
  const MachineFindings& findings = result.findings;
  return machine_rows(findings) + '\n' + transport_rows(findings) + copy_rows(findings) + '\n' +
         verdict_rows(result);
}

}  // namespace weft::cli
