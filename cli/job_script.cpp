#include "cli/job_script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "graph/tilings.hpp"

namespace weft::cli {
namespace {

constexpr std::string_view kScript = R"(#!/bin/bash
# {title} on {device}: {mode}, {device_bytes} on a rank's device.
# Add what your cluster needs, such as a partition, an account or a type of GPU.
#SBATCH --job-name=weftfft
#SBATCH --nodes={nodes}
#SBATCH --ntasks={ranks}
#SBATCH --ntasks-per-node={ranks_per_node}
#SBATCH --cpus-per-task=2
{gpus}#SBATCH --mem={mebibytes}M
#SBATCH --time={minutes}
set -euo pipefail

export SRUN_CPUS_PER_TASK=${{SLURM_CPUS_PER_TASK:-1}}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${{SLURM_WAIT:-20}}
read -ra launcher <<<"${{WEFTFFT_LAUNCHER:-srun}}"
cd {folder}
"${{launcher[@]}}" -n {ranks} {command}
)";

// Each rank must see all of its node's GPUs, to store into them.
constexpr std::string_view kGpuLines = "#SBATCH --gpus-per-node={}\n#SBATCH --gpu-bind=none\n";

// With a folder in front, no name is taken for a flag, or for mpirun's ":".
std::string word_for(const std::filesystem::path& file) { return std::filesystem::path(".") / file; }
std::string word_for(const Location& location) {
  return format_location({word_for(location.file), location.dataset});
}

constexpr auto kFlagsOfPlan = std::to_array<std::string_view>(
    {"IN", "OUT", "--gpu", "--ranks", "--gpu-memory", "--gpus-per-node", "--ranks-per-node",
     "--node-bandwidth", "--network-bandwidth", "--sbatch"});

std::vector<std::string> command_of(const PlanRequest& request) {
  std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe"),
                                 request.shape ? "bench" : "transform"};
  if (!request.shape) words.insert(words.end(), {word_for(request.input), word_for(output_of(request))});
  for (const auto& [flag, value] : request.given) {
    if (std::ranges::count(kFlagsOfPlan, flag) > 0) continue;
    // A percentage was of this machine's memory, and the job gets just what it needs.
    if (flag == "--host-budget" && parse_size(value).percent != 0) continue;
    words.push_back(flag);
    if (!value.empty()) words.push_back(flag == "--preview" ? word_for(std::filesystem::path(value)) : value);
  }
  for (std::string& word : words) word = shell_quoted(word);
  return words;
}

Bytes bytes_per_node(const PlanResult& plan) {
  // For MPI, the driver and the kernel compiler.
  constexpr Bytes kProcessBytes = 2_GiB;
  const Setup& setup = plan.setup;
  const Bytes device_on_host = setup.device.is_gpu ? 0 : setup.memory.device_total();
  return plan.ranks_per_node * (setup.host_bytes + device_on_host + kProcessBytes);
}

// The rates here are far below those of a healthy machine, because a job that meets its time limit is lost.
Index minutes_for(const PlanRequest& request, const PlanResult& plan) {
  constexpr double kTimesPredicted = 15;
  // To start MPI, and to compile the kernels.
  constexpr Index kMinutesToStart = 5;
  constexpr double kFileRatePerNode = 100_MiB;
  constexpr int kMostBusyNodes = 64;
  // A benchmark makes its values on the host, and checks them there twice.
  constexpr double kNoiseRatePerRank = 400_MiB;
  // There and back: to warm up, for each repeat, and for each of the runs that time the steps.
  const int bench_transforms = 2 * (1 + BenchRequest().repeats + 5);
  // There and back, three times for each of seven grids and transports, and for each tiling.
  constexpr int kTuningTransforms = 2 * 3 * (7 + kTilingsTried);

  const auto volume =
      static_cast<double>(product(output_shape(plan.transform)) * bytes_of(output_element(plan.transform)));
  const double values_seconds = request.shape
                                    ? 3 * volume / plan.setup.ranks / kNoiseRatePerRank
                                    : 2 * volume / std::min(plan.nodes, kMostBusyNodes) / kFileRatePerNode;
  const int transforms =
      (request.shape ? bench_transforms : 1) + (request.machine.tune ? kTuningTransforms : 0);
  const double seconds = values_seconds + transforms * kTimesPredicted * plan.predicted.seconds();
  return kMinutesToStart * (request.machine.tune ? 2 : 1) + static_cast<Index>(std::ceil(seconds / 60));
}

}  // namespace

Location output_of(const PlanRequest& request) {
  if (!request.output.result.file.empty()) return request.output.result;
  return {request.input.file.stem().string() + "-transformed.h5", "/data"};
}

std::string job_script(const PlanRequest& request, const PlanResult& plan, const Node& node) {
  using fmt::arg;
  const Setup& setup = plan.setup;
  // Slurm refuses a job that asks for more than a node has, and takes 0 for all of it.
  const bool takes_all = request.machine_file && node.host && bytes_per_node(plan) > node.host->limit;
  return fmt::format(kScript, arg("title", describe(plan.transform)), arg("device", setup.device.name),
                     arg("mode", name_of(setup.mode)),
                     arg("device_bytes", format_bytes(setup.memory.device_total())), arg("nodes", plan.nodes),
                     arg("ranks", setup.ranks), arg("ranks_per_node", plan.ranks_per_node),
                     arg("gpus", setup.device.is_gpu ? fmt::format(kGpuLines, plan.devices_per_node) : ""),
                     arg("mebibytes", takes_all ? 0 : ceil_div(bytes_per_node(plan), 1_MiB)),
                     arg("minutes", minutes_for(request, plan)),
                     arg("folder", shell_quoted(std::filesystem::current_path().string())),
                     arg("command", fmt::format("{}", fmt::join(command_of(request), " "))));
}

}  // namespace weft::cli
