#include "cli/check/machine_file.hpp"
#include "cli/commands.hpp"
#include "cli/dry_run.hpp"
#include "cli/job_script.hpp"
#include "cli/outputs.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/job_size.hpp"
#include "io/dataset_choice.hpp"
#include "io/lookup.hpp"
#include "io/reader.hpp"
#include "io/storage.hpp"

namespace weft::cli {
namespace {

Work work_for_shape(const PlanRequest& request) {
  const TransformFlags& flags = request.transform;
  if (flags.direction == Direction::inverse || flags.length || flags.norm || flags.real || flags.sparse ||
      flags.missing || request.output.preview || request.output.force) {
    fail<UsageError>(
        "--inverse, --length, --norm, --real, --sparse, --missing, --preview and --force go with a file. "
        "With --shape, the plan is that of 'weftfft bench', in both directions.");
  }
  return {.transform = checked({.shape = *request.shape,
                                .kinds = flags.kinds.value_or(std::vector{Kind::c2c}),
                                .element = flags.precision.value_or(f32),
                                .modes = flags.modes.value_or(Shape())}),
          .placement = request.placement};
}

Work work_for_file(const PlanRequest& request) {
  if (request.placement) fail<UsageError>("--placement goes with --shape. For a file, the budget decides.");
  Outputs::check({output_of(request), request.output.preview, request.output.force});
  Location input = request.input;
  return inspect(input, [&] {
    if (input.dataset.empty()) input.dataset = choose_dataset(input.file);
    const OpenArray array = open_array(input);
    const ReaderOptions options = reader_options_for(request.transform);
    check_storage(input, options.holes, options.remedy_for_holes);
    const InputFacts facts = facts_of(input, array, request.transform.direction);
    return Work{.transform = make_task(request.transform, facts).transform,
                .files = FileWork{array.chunk_bytes, request.output.preview.has_value()}};
  });
}

Node node_for(const PlanRequest& request) {
  const std::optional<Backend> backend = request.machine.backend;
  if (!request.machine_file) return request.gpu ? *request.gpu : this_node(backend);
  Node node = read_machine_file(*request.machine_file);
  if (backend && *backend != node.device.backend) {
    fail<UsageError>("'{}' describes a device under {}, so it does not go with --backend {}.",
                     request.machine_file->string(), name_of(node.device.backend), name_of(*backend));
  }
  return node;
}

// The job must take the back end that was checked, which need not be the default on its nodes.
PlanRequest with_backend_of_file(PlanRequest request, const Node& node) {
  if (request.machine_file && !request.machine.backend)
    request.given.emplace(request.given.begin(), "--backend", name_of(node.device.backend));
  return request;
}

auto ranks_parser(std::string_view flag) {
  return [flag](const std::string& text) {
    const int ranks = count_parser<int>(flag)(text);
    if (ranks > kMostRanks) fail<UsageError>("{} is {}, and the most is {}.", flag, ranks, kMostRanks);
    return ranks;
  };
}

}  // namespace

void declare(Flags& flags, PlanRequest& request) {
  flags.value("IN", "FILE", request.input, parse_location, "Plan 'weftfft transform' of this dataset");
  flags.value("OUT", "FILE", request.output.result, parse_location,
              "For --sbatch (default: IN's name with -transformed, in this folder)");
  flags.value("--shape", "AxBxC", request.shape, parse_shape,
              "In place of IN: plan 'weftfft bench' of this shape");
  flags.value("--gpu", "NAME", request.gpu, parse_gpu, gpu_names() + " (default: this machine's device)");
  flags.value("--machine", "FILE", request.machine_file, file_parser("--machine"),
              "In place of --gpu: the nodes that 'weftfft check --save FILE' found");
  flags.value("--ranks", "N", request.ranks, ranks_parser("--ranks"),
              "The size of the job (default: the fewest whole nodes whose devices hold the volume)");
  flags.value("--ranks-per-node", "N", request.ranks_per_node, ranks_parser("--ranks-per-node"),
              "With --gpu, each has its own (default: 4); else they share a node's (default: one each, or as "
              "checked)");
  flags.toggle("--sbatch", request.sbatch, true, "Print a Slurm script for the job");
  add_transform_flags(flags, request.transform);
  add_preview(flags, request.output.preview, "The job writes a PNG too");
  flags.toggle("--force", request.output.force, true, "The job replaces a dataset and a preview that exist");
  add_placement(flags, request.placement);
  add_machine_flags(flags, request.machine);
  // A job script passes the flags on as they were typed.
  for (Flag& flag : flags.all) {
    if (flag.name == "--machine") continue;  // The job has no such flag.
    flag.take = [&request, name = flag.name, take = flag.take](const std::string& text) {
      take(text);
      request.given.emplace_back(name, text);
    };
  }
}

PlanResult run(const PlanRequest& request) {
  if (request.shape.has_value() != request.input.file.empty())
    fail<UsageError>("Give either a file or --shape. See 'weftfft plan --help'.");
  if (request.gpu && request.machine_file) fail<UsageError>("Give either --gpu or --machine.");
  if (request.gpu && request.machine.backend == Backend::opencl)
    fail<UsageError>("--gpu describes a GPU under CUDA, so it does not go with --backend opencl.");
  const Work work = request.shape ? work_for_shape(request) : work_for_file(request);
  Node node = node_for(request);
  node.ranks = request.ranks_per_node.value_or(node.ranks);
  if (request.gpu) node.devices = node.ranks;
  PlanResult result = dry_run(work, request.machine, node, request.ranks);
  if (!request.shape) result.direction = request.transform.direction;
  if (request.sbatch) result.script = job_script(with_backend_of_file(request, node), result, node);
  return result;
}

}  // namespace weft::cli
