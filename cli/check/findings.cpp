#include "cli/check/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <span>
#include <tuple>

#include "cli/measurement.hpp"

namespace weft::cli {

Speed speed_of(const std::vector<double>& of_ranks) {
  std::vector<double> measured = of_ranks;
  std::erase(measured, 0.0);
  const Spread spread = spread_of(measured);
  return {spread.median, spread.least,
          static_cast<int>(std::ranges::find(of_ranks, spread.least) - of_ranks.begin())};
}

std::vector<NodeClass> MachineFindings::node_classes() const {
  std::map<int, NodeClass> nodes;
  std::set<std::pair<int, int>> devices;
  for (const RankFindings& rank : ranks) {
    NodeClass& node = nodes.try_emplace(rank.node, NodeClass{{rank.host}, rank.device}).first->second;
    ++node.ranks;
    node.visible_devices = std::max(node.visible_devices, rank.visible_devices);
    if (devices.emplace(rank.node, rank.first_on_device).second) ++node.devices_in_use;
  }
  const auto traits = [](const NodeClass& node) {
    return std::tie(node.device.backend, node.device.name, node.ranks, node.devices_in_use,
                    node.visible_devices);
  };
  std::vector<NodeClass> classes;
  for (const auto& [first_rank, node] : nodes) {
    const auto like = std::ranges::find(classes, traits(node), traits);
    if (like == classes.end()) {
      classes.push_back(node);
    } else {
      like->hosts.push_back(node.hosts.front());
    }
  }
  return classes;
}

Index MachineFindings::node_count() const {
  Index count = 0;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) count += ranks[rank].node == rank ? 1 : 0;
  return count;
}

bool MachineFindings::has_shared_devices() const {
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    if (ranks[rank].first_on_device != rank) return true;
  }
  return false;
}

std::string format_hosts(const std::vector<std::string>& hosts) {
  constexpr std::size_t kMostNamed = 4;
  if (hosts.size() <= kMostNamed) return fmt::format("{}", fmt::join(hosts, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(hosts).first(kMostNamed), ", "),
                     hosts.size() - kMostNamed);
}

std::string format_speed(double bytes_per_second) {
  const double gigabytes = bytes_per_second / 1e9;
  return fmt::format("{:.{}f} GB/s", gigabytes, gigabytes >= 100 ? 0 : (gigabytes >= 1 ? 1 : 3));
}

}  // namespace weft::cli
