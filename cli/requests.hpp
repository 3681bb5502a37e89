#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>
#include <weftfft/plan.hpp>

#include "cli/node.hpp"
#include "core/transform.hpp"
#include "dist/budgets.hpp"
#include "io/location.hpp"
#include "io/outputs.hpp"
#include "io/scan_layout.hpp"
#include "tomo/pipeline/pipeline.hpp"

// What a command line asks for, as plain values. Nothing in an optional means that the flag was not given.
namespace weft::cli {

/// What to compute.
struct TransformFlags {
  Direction direction = Direction::forward;
  std::optional<std::vector<Kind>> kinds{};
  std::optional<Shape> modes{};
  std::optional<Index> length{};
  std::optional<Norm> norm{};
  std::optional<Element> precision{};
  /// Drop an inverse's imaginary part, however large it is.
  bool real = false;
  /// Whether the input may have parts that were never written.
  bool sparse = false;
  /// What stands in for the input's missing values.
  std::optional<double> missing{};
};

/// What to compute it with.
struct MachineFlags {
  std::optional<Backend> backend{};
  std::optional<Grid> grid{};
  std::optional<std::vector<int>> whole_axes{};
  std::optional<Transport> transport{};
  std::optional<double> tolerance{};
  BudgetFlags budgets{};
  std::optional<Mode> mode{};
  bool tune = false;
};

struct TransformRequest {
  Location input{};
  OutputFlags output{};
  TransformFlags transform{};
  MachineFlags machine{};
};

struct ReconstructRequest : tomo::ScanJob {
  OutputFlags output{};
  std::optional<Backend> backend{};
};

/// A dry run of `transform`, or of `bench` if there is a shape in place of the files.
struct PlanRequest : TransformRequest {
  std::optional<Shape> shape{};
  std::optional<Placement> placement{};
  std::optional<Node> gpu{};
  std::optional<std::filesystem::path> machine_file{};
  std::optional<int> ranks{};
  std::optional<int> ranks_per_node{};
  std::optional<int> gpus_per_node{};
  std::optional<Bytes> gpu_memory{};
  /// In bytes per second.
  std::optional<double> node_bandwidth{};
  std::optional<double> network_bandwidth{};
  /// The shape is that of a non-uniform transform's modes, or with a tilt that of a scan.
  std::optional<Index> points{};
  std::optional<double> tilt{};
  std::optional<Index> height{};
  bool scaling = false;
  std::optional<std::filesystem::path> plot{};
  bool sbatch = false;
  /// Each flag that was given, with its value as typed, in the order of the help.
  std::vector<std::pair<std::string, std::string>> given{};
};

struct BenchRequest {
  Transform transform{};
  MachineFlags machine{};
  std::optional<Placement> placement{};
  int repeats = 10;
};

struct DevicesRequest {
  std::optional<Backend> backend{};
};

struct CheckRequest {
  std::optional<Backend> backend{};
  std::optional<std::filesystem::path> save{};
};

/// The help or the version.
struct TextRequest {
  std::string text{};
};

struct CommandLine {
  std::variant<TextRequest, TransformRequest, ReconstructRequest, PlanRequest, BenchRequest, DevicesRequest,
               CheckRequest>
      request{};
  bool json = false;
};

}  // namespace weft::cli
