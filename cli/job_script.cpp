#include "cli/job_script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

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

export SLURM_MPI_TYPE=${{SLURM_MPI_TYPE:-pmix}} SRUN_CPUS_PER_TASK=${{SLURM_CPUS_PER_TASK:-1}}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${{SLURM_WAIT:-30}}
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

std::vector<std::string> command_of(const PlanRequest& request, const JobPaths& paths) {
  std::vector<std::string> words{paths.program};
  const auto add = [&](const char* flag, const auto& value, const auto& format) {
    if (value) words.insert(words.end(), {flag, std::string(format(*value))});
  };
  const auto name = [](auto value) { return name_of(value); };
  if (request.input) {
    words.insert(words.end(), {"transform", word_for(*request.input), word_for(output_of(request))});
  } else {
    words.emplace_back("bench");
  }
  const TransformFlags& transform = request.transform;
  add("--shape", request.shape, format_shape);
  add("--kind", transform.kinds, format_kinds);
  if (transform.direction == Direction::inverse) words.emplace_back("--inverse");
  add("--length", transform.length, [](Index length) { return std::to_string(length); });
  add("--norm", transform.norm, name);
  add("--precision", transform.precision, name);
  if (transform.real) words.emplace_back("--real");
  if (transform.sparse) words.emplace_back("--sparse");
  add("--missing", transform.missing, [](double value) { return fmt::format("{}", value); });
  add("--preview", request.preview, [](const std::filesystem::path& file) { return word_for(file); });
  if (request.force) words.emplace_back("--force");
  add("--placement", request.placement, name);

  const MachineFlags& machine = request.machine;
  add("--backend", machine.backend, name);
  add("--grid", machine.grid, format_grid);
  add("--whole-axes", machine.whole_axes,
      [](const auto& axes) { return fmt::to_string(fmt::join(axes, ",")); });
  add("--transport", machine.transport, name);
  add("--memory-budget", machine.budgets.device, format_size);
  // A percentage was of this machine's memory, and the job gets just what it needs.
  if (machine.budgets.host && machine.budgets.host->percent == 0)
    add("--host-budget", machine.budgets.host, format_size);
  add("--mode", machine.mode, name);
  // Last, since Open MPI's mpirun takes the word after it for a file of its own.
  if (machine.tune) words.emplace_back("--tune");
  for (std::string& word : words) word = shell_quoted(word);
  return words;
}

Bytes bytes_per_node(const DryRun& run) {
  // For MPI, the driver and the kernel compiler.
  constexpr Bytes kProcessBytes = 2_GiB;
  const Setup& setup = run.setup;
  const Bytes device_on_host = setup.device.is_gpu ? 0 : setup.memory.device_total();
  return run.ranks_per_node * (setup.host_bytes + device_on_host + kProcessBytes);
}

// Time to read and write the volume at a slow rate, on a file system that only so many nodes can keep busy.
Index minutes_for(const PlanResult& plan) {
  constexpr Index kMinutesToStart = 15;
  constexpr Bytes kBytesPerMinute = 60 * 100_MiB;
  constexpr int kMostBusyNodes = 64;
  const Bytes volume = product(output_shape(plan.transform)) * bytes_of(output_element(plan.transform));
  return kMinutesToStart + 2 * volume / std::min(plan.run.nodes, kMostBusyNodes) / kBytesPerMinute;
}

}  // namespace

Location output_of(const PlanRequest& request) {
  return request.output.value_or(
      Location{request.input.value().file.stem().string() + "-transformed.h5", "/data"});
}

std::string job_script(const PlanRequest& request, const PlanResult& plan, const JobPaths& paths) {
  using fmt::arg;
  const DryRun& run = plan.run;
  const Setup& setup = run.setup;
  return fmt::format(kScript, arg("title", describe(plan.transform)), arg("device", setup.device.name),
                     arg("mode", name_of(setup.mode)),
                     arg("device_bytes", format_bytes(setup.memory.device_total())), arg("nodes", run.nodes),
                     arg("ranks", setup.ranks), arg("ranks_per_node", run.ranks_per_node),
                     arg("gpus", setup.device.is_gpu ? fmt::format(kGpuLines, run.devices_per_node) : ""),
                     arg("mebibytes", ceil_div(bytes_per_node(run), 1_MiB)),
                     arg("minutes", minutes_for(plan)), arg("folder", shell_quoted(paths.folder.string())),
                     arg("command", fmt::format("{}", fmt::join(command_of(request, paths), " "))));
}

}  // namespace weft::cli
