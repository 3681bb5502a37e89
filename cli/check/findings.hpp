#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/limits.hpp"

// What `weftfft check` finds out about a machine, as plain values. They are the same on all ranks.
namespace weft::cli {

struct RankFindings {
  std::string host{};
  DeviceInfo device{};
  /// The lowest rank of this rank's node, and the lowest rank that has its device.
  int node = 0;
  int first_on_device = 0;
  /// The devices among which this rank could choose.
  int visible_devices = 1;
  /// On the device, once all ranks have opened theirs.
  Bytes free_memory = 0;
  HostMemory host_memory{};
};

/// Bytes per second for one rank, over the ranks that measured it.
struct Speed {
  double median = 0;
  double least = 0;
  int slowest_rank = 0;
};

/// From one figure for each rank, with 0 for a rank that took no part. At least one rank must have.
Speed speed_of(const std::vector<double>& of_ranks);

struct CopySpeeds {
  Speed within_device{};
  Speed to_device{};
  Speed to_host{};
};

/// What one device achieves, for the dry run's time. They mean what Rates' members do.
struct DeviceRates {
  double memory = 0;
  double host_link = 0;
  double flops_f32 = 0;
  std::optional<double> flops_f64{};
};

/// An all-to-all exchange in groups of ranks, with all groups at work at once.
struct LinkSpeed {
  /// The transport that the plan took.
  Transport carrier = Transport::mpi;
  /// Of the bytes that a rank sends to other ranks.
  Speed bandwidth{};
  /// The time of a whole exchange of one number for each pair of ranks.
  double latency_seconds = 0;
};

enum class TrialStatus {
  works,
  /// The transform was right, but no two ranks are placed so that this transport would join them.
  unused,
  /// Planning refused it.
  unavailable,
  wrong,
  fault,
};

inline Names names_of(TrialStatus) {
  return {"status", {"works", "unused", "unavailable", "wrong", "fault"}};
}

inline bool is_right(TrialStatus status) {
  return status == TrialStatus::works || status == TrialStatus::unused;
}
inline bool is_failure(TrialStatus status) {
  return status == TrialStatus::wrong || status == TrialStatus::fault;
}

struct TransportTrial {
  TrialStatus status = TrialStatus::unavailable;
  /// Why it does not work, or why a link was not measured.
  std::string reason{};
  /// The largest error of the transform and of the round trip, as a part of the values' modulus.
  std::optional<double> error{};
  std::optional<LinkSpeed> within_nodes{};
  std::optional<LinkSpeed> between_nodes{};
};

/// A kind of link, with its key in the JSON and its name in text.
struct LinkKind {
  std::optional<LinkSpeed> TransportTrial::* speed;
  const char* key;
  const char* words;
};

inline constexpr std::array kLinkKinds{
    LinkKind{&TransportTrial::within_nodes, "within_nodes", "within nodes"},
    LinkKind{&TransportTrial::between_nodes, "between_nodes", "between nodes"}};

inline constexpr std::array kTransports{Transport::peer, Transport::nccl, Transport::mpi_device,
                                        Transport::mpi};

/// Nodes that are alike in their devices and in how ranks are placed on them.
struct NodeClass {
  std::vector<std::string> hosts{};
  /// Of the first node's first rank.
  DeviceInfo device{};
  int ranks = 0;
  int devices_in_use = 0;
  /// The most that one rank of the node sees.
  int visible_devices = 0;

  [[nodiscard]] int devices() const { return std::max(devices_in_use, visible_devices); }
};

struct MachineFindings {
  std::string mpi_library{};
  std::vector<RankFindings> ranks{};
  /// Of rank 0's device.
  Limits limits{};
  CopySpeeds copies{};
  /// Nothing if the device failed, or the time ran out.
  std::optional<DeviceRates> rates{};
  /// What each trial transforms.
  Transform transform{};
  /// In the order of kTransports.
  std::array<TransportTrial, kTransports.size()> trials{};
  /// Of a plan that names no transport.
  TransportTrial by_default{};
  double seconds = 0;

  [[nodiscard]] const TransportTrial& trial(Transport transport) const {
    return trials.at(static_cast<std::size_t>(transport));
  }
  [[nodiscard]] TransportTrial& trial(Transport transport) {
    return trials.at(static_cast<std::size_t>(transport));
  }
  /// In the order of their first ranks.
  [[nodiscard]] std::vector<NodeClass> node_classes() const;
  [[nodiscard]] Index node_count() const;
  [[nodiscard]] bool has_shared_devices() const;
};

/// "a, b, c, d and 60 more"
std::string format_hosts(const std::vector<std::string>& hosts);
/// "24.1 GB/s", in powers of ten, as the makers of links count.
std::string format_speed(double bytes_per_second);

}  // namespace weft::cli
