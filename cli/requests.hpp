#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>
#include <weftfft/plan.hpp>

#include "cli/gpu_presets.hpp"
#include "cli/reconstruct/settings.hpp"
#include "cli/size.hpp"
#include "core/transform.hpp"
#include "io/location.hpp"
#include "io/scan_layout.hpp"

// What a command line asks for, as plain values. Nothing in an optional means that the flag was not given.
namespace weft::cli {

/// What to compute.
struct TransformFlags {
  Direction direction = Direction::forward;
  std::optional<std::vector<Kind>> kinds{};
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

/// The most that a rank may take.
struct BudgetFlags {
  std::optional<Size> device{};
  std::optional<Size> host{};
};

/// What to compute it with.
struct MachineFlags {
  std::optional<Backend> backend{};
  std::optional<Grid> grid{};
  std::optional<std::vector<int>> whole_axes{};
  std::optional<Transport> transport{};
  BudgetFlags budgets{};
  std::optional<Mode> mode{};
  bool tune = false;
};

struct TransformRequest {
  Location input{};
  Location output{};
  TransformFlags transform{};
  MachineFlags machine{};
  std::optional<std::filesystem::path> preview{};
  bool force = false;
};

struct ReconstructRequest {
  ScanRequest scan{};
  Location output{};
  Settings settings{};
  std::optional<Backend> backend{};
  std::optional<Transport> transport{};
  BudgetFlags budgets{};
  std::optional<std::filesystem::path> preview{};
  bool force = false;
};

/// A dry run of `transform` if there is an input, and of `bench` if there is a shape.
struct PlanRequest {
  std::optional<Location> input{};
  std::optional<Location> output{};
  std::optional<Shape> shape{};
  TransformFlags transform{};
  MachineFlags machine{};
  std::optional<std::filesystem::path> preview{};
  bool force = false;
  std::optional<Placement> placement{};

  std::optional<GpuPreset> gpu{};
  std::optional<int> ranks{};
  std::optional<int> ranks_per_node{};
  bool sbatch = false;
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

/// The help or the version.
struct TextRequest {
  std::string text{};
};

struct CommandLine {
  std::variant<TextRequest, TransformRequest, ReconstructRequest, PlanRequest, BenchRequest, DevicesRequest>
      request{};
  bool json = false;
};

}  // namespace weft::cli
