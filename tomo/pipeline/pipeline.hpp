#pragma once

#include <functional>
#include <weftfft/reconstruct.hpp>

#include "dist/budgets.hpp"
#include "io/outputs.hpp"
#include "io/scan.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/pipeline/stages.hpp"

// From a scan to its slices. The command and the library's reconstruct() are both fronts on this.
namespace weft::tomo {

struct ScanJob {
  ScanRequest scan{};
  Settings settings{};
  std::optional<Transport> transport{};
  BudgetFlags budgets{};
};

/// What the front does for the pipeline.
struct Front {
  /// By default, the job's scan is opened.
  std::function<Scan()> open{};
  /// For a scan that has no files: a digest of its values.
  std::function<std::string()> digest{};
  /// Without files, the volume is returned.
  std::optional<OutputFlags> files{};
  ProgressReport progress{};
  /// Runs the work in which devices wait for each other.
  std::function<void(const std::function<void()>&)> guard = [](const std::function<void()>& work) { work(); };
};

struct PipelineResult {
  /// The frames.
  Location input{};
  Location output{};
  Shape shape{};
  std::optional<std::filesystem::path> preview{};
  /// As the output records them.
  Attributes parameters{};
  /// Those that an earlier job had finished.
  Index resumed_slices = 0;
  /// This rank's.
  DeviceInfo device{};
  Transport transport{};
  Chunking chunking{};
  Footprint footprint{};
  /// Each of the slowest rank.
  StageSeconds seconds{};
  /// On rank 0, if there are no files.
  std::vector<float> volume{};
};

/// Collective.
PipelineResult run_pipeline(const Communicator& comm, const Device& device, const ScanJob& job,
                            const Front& front);

}  // namespace weft::tomo
