#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

#include "cli/strategy.hpp"
#include "cli/task.hpp"
#include "dist/cost.hpp"
#include "dist/estimate.hpp"
#include "io/attributes.hpp"
#include "io/location.hpp"
#include "tomo/pipeline/pipeline.hpp"

// What the commands find out, as plain values, and how it is printed.
namespace weft::cli {

/// How a transform was laid out on the machine.
struct Setup {
  /// Rank 0's.
  DeviceInfo device{};
  int ranks = 1;
  /// On rank 0's device, itself included.
  int ranks_on_device = 1;
  Grid grid{};
  Topology topology{};
  bool tuned = false;
  Placement placement{};
  Mode mode{};
  /// Of the rank that needs most on its device.
  MemoryUse memory{};
  /// The command's own, on each rank's host.
  Buffers buffers{};
  /// The most that a rank needs on its host, those buffers included.
  Bytes host_bytes = 0;
  /// Rank 0's Plan::report().
  std::string report{};
  std::optional<double> tolerance{};
  /// What all ranks send to others in one forward transform.
  Bytes bytes_sent = 0;
  /// The bits of a mantissa in those exchanges, or 0 if all values are exact.
  int wire_bits = 0;

  /// What carries messages between nodes while `peer` serves within them.
  [[nodiscard]] std::optional<Transport> transport_between_nodes() const {
    if (!topology.has_peer_groups() || !topology.has_messages()) return std::nullopt;
    return topology.message_transport;
  }
};

/// For Setup::wire_bits.
inline int wire_bits_in(const std::vector<Phase>& steps) {
  return steps.empty() ? 0 : std::ranges::max(steps, {}, &Phase::wire_bits).wire_bits;
}

struct TransformResult {
  Location input{};
  Location output{};
  std::optional<std::filesystem::path> preview{};
  Task task{};
  Setup setup{};
  double plan_seconds = 0;
  double read_seconds = 0;
  double transform_seconds = 0;
  double write_seconds = 0;
};

using ReconstructResult = tomo::PipelineResult;

/// The fewest ranks whose devices hold a volume, and the fewest on which it runs in the fast mode.
struct JobSizes {
  int fitting = 1;
  std::optional<int> fast{};
};

/// A dry run on one of several numbers of nodes.
struct ScalingRow {
  int nodes = 1;
  int ranks = 1;
  int ranks_per_node = 1;
  Grid grid{};
  Transport transport{};
  std::optional<Transport> between_nodes{};
  Mode mode{};
  Bytes device_bytes = 0;
  Bytes host_bytes = 0;
  Prediction predicted{};
  std::vector<std::string> assumed{};
};

struct PlanResult {
  Transform transform{};
  /// Nothing for a benchmark, which goes both ways.
  std::optional<Direction> direction{};
  Setup setup{};
  int nodes = 1;
  int ranks_per_node = 1;
  int devices_per_node = 1;
  /// What a rank may take on its device.
  Bytes device_budget = 0;
  /// For its steps and traffic.
  Estimate estimate{};
  /// For that traffic, where the speeds of its links were measured.
  std::optional<double> exchange_seconds{};
  /// Where the flags leave the size of the job open.
  std::optional<JobSizes> sizes{};
  Prediction predicted{};
  /// Those behind the prediction, and the ones that it needs and nothing gave: "device", "node" or "network".
  Rates rates{};
  std::vector<std::string> assumed{};
  /// Empty unless it was asked for.
  std::vector<ScalingRow> scaling{};
  /// For sbatch, if it was asked for.
  std::optional<std::string> script{};
  /// If the transform is that of a non-uniform one's grid: that one in words, and its window's width.
  std::optional<std::pair<std::string, int>> nonuniform{};
};

/// A dry run of `reconstruct --tilt`.
struct TiltedPlanResult {
  Shape scan{};
  Shape volume{};
  DeviceInfo device{};
  int ranks = 1;
  int ranks_per_node = 1;
  Index planes = 0;
  bool are_planes_on_host = false;
  /// Of a rank.
  tomo::Footprint footprint{};
  Bytes device_budget = 0;
  /// By all ranks together, in the back-projection.
  Bytes bytes_sent = 0;
  /// In degrees, as it was given.
  double tilt = 0;
};

/// In seconds, over the repeats.
struct Spread {
  double least = 0;
  double median = 0;
  double most = 0;
};

struct BenchResult {
  Transform transform{};
  Setup setup{};
  int repeats = 0;
  double plan_seconds = 0;
  Spread forward{};
  Spread inverse{};
  /// Rank 0's, each with its median time over `step_repeats` runs of their own.
  std::vector<Phase> forward_steps{};
  std::vector<Phase> inverse_steps{};
  int step_repeats = 0;
  double round_trip_error = 0;
  double error_bound = 0;
  /// Those two are relative L2 errors under a tolerance, and otherwise parts of the largest value.
  bool is_l2_error = false;
  /// The most by which a device's free memory fell, as its driver counts it.
  Bytes device_bytes_taken = 0;
  /// If the transform is streamed: the time for the volume to go to the device and back.
  std::optional<double> copy_seconds{};
};

struct RankDevice {
  std::string host{};
  DeviceInfo device{};
};

struct DevicesResult {
  /// As rank 0 sees them.
  std::vector<BackendStatus> backends{};
  std::vector<RankDevice> ranks{};
};

/// For people. The wording may change.
std::string as_text(const TransformResult& result);
std::string as_text(const ReconstructResult& result);
std::string as_text(const PlanResult& result);
std::string as_text(const TiltedPlanResult& result);
std::string as_text(const BenchResult& result);
std::string as_text(const DevicesResult& result);

/// For programs. Keys may be added, and never change their meaning.
std::string as_json(const TransformResult& result);
std::string as_json(const ReconstructResult& result);
std::string as_json(const PlanResult& result);
std::string as_json(const TiltedPlanResult& result);
std::string as_json(const BenchResult& result);
std::string as_json(const DevicesResult& result);

}  // namespace weft::cli
