#include "cli/check/machine_file.hpp"
#include "cli/commands.hpp"
#include "cli/dry_run.hpp"
#include "cli/job_script.hpp"
#include "cli/saved_file.hpp"
#include "cli/scaling_plot.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/job_size.hpp"
#include "io/dataset_choice.hpp"
#include "io/frame_files.hpp"
#include "io/lookup.hpp"
#include "io/outputs.hpp"
#include "io/reader.hpp"
#include "io/storage.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"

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
    const bool is_tiff = names_tiff(input.file);
    if (!is_tiff && input.dataset.empty()) input.dataset = choose_dataset(input.file);
    const OpenArray array = is_tiff ? open_tiff(Communicator(), input) : open_array(input);
    const ReaderOptions options = reader_options_for(request.transform);
    if (!is_tiff) check_storage(input, options.holes, options.remedy_for_holes);
    const InputFacts facts = facts_of(input, array, request.transform.direction);
    return Work{.transform = make_task(request.transform, facts).transform,
                .files = FileWork{array.chunk_bytes, request.output.preview.has_value()}};
  });
}

Node described_node(const PlanRequest& request) {
  const std::optional<Backend> backend = request.machine.backend;
  if (!request.machine_file) return request.gpu ? *request.gpu : this_node(backend);
  Node node = read_machine_file(*request.machine_file);
  if (backend && *backend != node.device.backend) {
    fail<UsageError>("'{}' describes a device under {}, so it does not go with --backend {}.",
                     request.machine_file->string(), name_of(node.device.backend), name_of(*backend));
  }
  return node;
}

Node node_for(const PlanRequest& request) {
  Node node = described_node(request);
  if (request.gpu_memory) node = with_memory(std::move(node), *request.gpu_memory);
  node.ranks = request.ranks_per_node.value_or(request.gpus_per_node.value_or(node.ranks));
  if (request.gpu) node.devices = request.gpus_per_node.value_or(node.ranks);
  node.node_bandwidth = request.node_bandwidth;
  node.network_bandwidth = request.network_bandwidth;
  return node;
}

// Throws UsageError for a flag that says nothing about such a job.
void allow_only(const PlanRequest& request, std::string_view job,
                std::initializer_list<std::string_view> own) {
  constexpr auto kOfMachine = std::to_array<std::string_view>(
      {"--shape", "--gpu", "--gpu-memory", "--gpus-per-node", "--ranks", "--ranks-per-node", "--backend",
       "--transport", "--memory-budget", "--host-budget"});
  for (const auto& [flag, value] : request.given) {
    if (flag != job && std::ranges::count(kOfMachine, flag) + std::ranges::count(own, flag) == 0)
      fail<UsageError>("{} does not go with {}.", flag == "IN" ? "A file in place of --shape" : flag, job);
  }
}

// As the job does, it takes a coarser grid where a faster one does not fit.
PlanResult plan_nonuniform(const PlanRequest& request) {
  allow_only(request, "--points",
             {"--precision", "--tolerance", "--grid", "--node-bandwidth", "--network-bandwidth"});
  NonuniformTransform transform{request.shape.value(), request.transform.precision.value_or(f32)};
  MachineFlags machine = request.machine;
  transform.tolerance = std::exchange(machine.tolerance, {}).value_or(transform.tolerance);
  const std::vector<nufft::Design> designs =
      nufft::designs_for(nufft::checked(transform), request.points.value());
  const Index holders = transform.modes.size() == 1 ? 1 : request.ranks.value_or(kMostRanks);
  if (*request.points / holders > nufft::kMostPoints)
    fail<UsageError>("A rank may hold {} points, and with one axis one rank holds them all.",
                     nufft::kMostPoints);
  for (auto design = designs.begin();; ++design) {
    try {
      const Work work{.transform = checked(design->grid_transform()),
                      .nonuniform = {{*design, *request.points}}};
      PlanResult result = dry_run(work, machine, node_for(request), request.ranks);
      result.nonuniform = {
          fmt::format("{} of {} points", nufft::describe(design->transform), *request.points),
          design->window.width};
      return result;
    } catch (const MemoryError&) {
      if (design + 1 == designs.end()) throw;
    }
  }
}

void check_flags(const PlanRequest& request) {
  if (request.height && !request.tilt) fail<UsageError>("--height goes with --tilt.");
  if (request.shape.has_value() != request.input.file.empty())
    fail<UsageError>("Give either a file or --shape. See 'weftfft plan --help'.");
  if (request.gpu && request.machine_file) fail<UsageError>("Give either --gpu or --machine.");
  if (request.gpu && request.machine.backend == Backend::opencl)
    fail<UsageError>("--gpu describes a GPU under CUDA, so it does not go with --backend opencl.");
  if (!request.gpu && (request.gpu_memory || request.gpus_per_node))
    fail<UsageError>("--gpu-memory and --gpus-per-node change a preset, so they go with --gpu.");
  if (request.scaling && (request.machine.grid || request.sbatch))
    fail<UsageError>("--scaling plans jobs of several sizes, so it does not go with --grid or --sbatch.");
  if (request.plot && !request.scaling) fail<UsageError>("--plot draws the table of --scaling. Give both.");
  if (request.plot && request.plot->extension() != ".svg") {
    fail<UsageError>("--plot writes an SVG picture. Name it {}.",
                     std::filesystem::path(*request.plot).replace_extension(".svg").string());
  }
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

auto bandwidth_parser(std::string_view flag) {
  return [flag](const std::string& text) {
    const std::optional<double> gigabytes = number_in<double>(text);
    if (!gigabytes || *gigabytes < 1e-3 || *gigabytes > 1e5)
      fail<UsageError>("Cannot read '{}' for {}. Write the GB/s as a number from 0.001 to 100000.", text,
                       flag);
    return *gigabytes * 1e9;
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
  flags.value("--gpu-memory", "SIZE", request.gpu_memory, parse_bytes,
              "With --gpu, the memory of each, as in 94GiB (default: the preset's)");
  flags.value("--gpus-per-node", "N", request.gpus_per_node, ranks_parser("--gpus-per-node"),
              "With --gpu; more ranks than these share them (default: one for each rank)");
  flags.value("--machine", "FILE", request.machine_file, file_parser("--machine"),
              "In place of --gpu: the nodes that 'weftfft check --save FILE' found");
  flags.value(
      "--ranks", "N", request.ranks, ranks_parser("--ranks"),
      "The size of the job (default: the fewest that hold the volume, within one node or as whole nodes)");
  flags.value("--ranks-per-node", "N", request.ranks_per_node, ranks_parser("--ranks-per-node"),
              "The ranks on each node (default: one for each GPU, which is 4 with --gpu, or as checked)");
  flags.value(
      "--node-bandwidth", "GB/S", request.node_bandwidth, bandwidth_parser("--node-bandwidth"),
      "What each GPU achieves to the others of its node; under --transport mpi, each way to its host");
  flags.value("--network-bandwidth", "GB/S", request.network_bandwidth,
              bandwidth_parser("--network-bandwidth"),
              "What each node achieves to other nodes (default: as checked, else 25 for each GPU)");
  flags.value("--points", "N", request.points, count_parser<Index>("--points"),
              "Plan a non-uniform transform with so many points; --shape gives its modes");
  add_tilt_flags(flags, request.tilt, request.height);
  flags.toggle("--scaling", request.scaling, true,
               "Print the predicted time and memory against nodes, up to --ranks");
  flags.value("--plot", "FILE", request.plot, file_parser("--plot"),
              "With --scaling, draw them in this SVG file");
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
  check_flags(request);
  if (request.points) return plan_nonuniform(request);
  const Work work = request.shape ? work_for_shape(request) : work_for_file(request);
  const Node node = node_for(request);
  std::optional<SavedFile> plot;
  if (request.plot)
    plot.emplace(*request.plot, is_scaling_plot, "is no earlier plot, so --plot leaves it alone.");
  PlanResult result = dry_run(work, request.machine, node, request.ranks);
  if (!request.shape) result.direction = request.transform.direction;
  if (request.scaling) result.scaling = scaling_of(work, request.machine, node, request.ranks);
  if (plot) plot->write(scaling_plot(result));
  if (request.sbatch) result.script = job_script(with_backend_of_file(request, node), result, node);
  return result;
}

TiltedPlanResult run_tilted(const PlanRequest& request) {
  check_flags(request);
  allow_only(request, "--tilt", {"--height"});
  const Shape& scan = request.shape.value();
  if (scan.size() != 3 || scan[0] > tomo::kMostLines || request.tilt == 0) {
    fail<UsageError>(
        "--tilt needs an angle other than 0, and --shape PROJECTIONSxROWSxCOLUMNS with up to {} projections.",
        tomo::kMostLines);
  }
  const tomo::Geometry geometry{.angles = tomo::Sweep{360}.angles(scan[0]),
                                .rows = scan[1],
                                .columns = scan[2],
                                .tilt = request.tilt.value() * tomo::kDegree,
                                .height = request.height};
  tomo::check(geometry);
  TiltedPlanResult result = dry_run(geometry, request.machine, node_for(request), request.ranks);
  result.tilt = *request.tilt;
  return result;
}

}  // namespace weft::cli
