#include <fmt/format.h>

#include "cli/check/findings.hpp"
#include "cli/results.hpp"
#include "cli/rows.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::cli {

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("{:<11}{}\n", label, text);
}

std::string format_seconds(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return fmt::format("{:.{}f} ms", seconds * 1e3, seconds >= 0.1 ? 0 : 3);
}

namespace {

std::string format_spread(const Spread& spread, int repeats) {
  return fmt::format("{} (median of {}, from {} to {})", format_seconds(spread.median), repeats,
                     format_seconds(spread.least), format_seconds(spread.most));
}

std::string format_device(const DeviceInfo& device) {
  return fmt::format("{} {}: {}", name_of(device.backend), device.index, device.name);
}

std::string transport_rows(const Setup& setup) {
  if (setup.ranks == 1) return {};
  std::string name(name_of(setup.topology.transport()));
  if (const auto between = setup.transport_between_nodes())
    name += fmt::format(" within nodes, {} between them", name_of(*between));
  std::string rows = row("transport", name);
  for (const std::string& reason : setup.topology.reasons) rows += row("", reason);
  std::string sent = format_bytes(setup.bytes_sent) + " in one forward transform";
  if (setup.tolerance) {
    sent += fmt::format(
        ", {} for a tolerance of {:g}",
        setup.wire_bits > 0 ? fmt::format("with mantissas of {} bits", setup.wire_bits) : "as exact values",
        *setup.tolerance);
  }
  return rows + row("sent", sent);
}

std::string step_table(std::string_view direction, const std::vector<Phase>& steps, int repeats) {
  if (steps.empty()) return {};
  std::string table = fmt::format("\n{:>11}  {:>10}  {} steps of rank 0 (median of {})\n", "time", "bytes",
                                  direction, repeats);
  for (const Phase& step : steps)
    table += fmt::format("{:>11}  {:>10}  {}\n", format_seconds(step.seconds), format_bytes(step.bytes),
                         step.name);
  return table;
}

std::string untimed_step_table(Direction direction, const std::vector<Phase>& steps) {
  if (steps.empty()) return {};
  std::string table = fmt::format("\n{:>10}  {} steps of the fullest rank\n", "bytes", name_of(direction));
  for (const Phase& step : steps) table += fmt::format("{:>10}  {}\n", format_bytes(step.bytes), step.name);
  return table;
}

std::string rows_of(const Setup& setup) {
  const MemoryUse& memory = setup.memory;
  const bool is_shared = setup.ranks_on_device > 1;
  return row("device", format_device(setup.device) +
                           (is_shared ? fmt::format(", shared by {} ranks", setup.ranks_on_device) : "")) +
         row("ranks",
             (setup.ranks == 1 ? "1" : fmt::format("{} as {}", setup.ranks, format_grid(setup.grid))) +
                 (setup.tuned ? ", tuned" : "")) +
         transport_rows(setup) +
         row("mode", fmt::format("{}, {}", name_of(setup.mode), name_of(setup.placement))) +
         row("memory", fmt::format("{} on a rank's device ({})", format_bytes(memory.device_total()),
                                   describe(memory))) +
         row("", fmt::format("{} on its host (arrays {}, workspace {}, pinned {}, buffers {})",
                             format_bytes(setup.host_bytes), format_bytes(memory.host_arrays),
                             format_bytes(memory.host_workspace), format_bytes(memory.pinned_host),
                             format_bytes(setup.buffers.total)));
}

std::string copy_row(const BenchResult& result) {
  if (!result.copy_seconds) return {};
  return row("copies",
             fmt::format("{} for a round trip of the volume; forward takes {:.2f} of those",
                         format_seconds(*result.copy_seconds), result.forward.median / *result.copy_seconds));
}

std::string assumption_rows(const std::vector<std::string>& assumed) {
  std::string rows;
  for (const std::string& rate : assumed) {
    rows +=
        row("", rate == "device"
                    ? "The speed of this device is assumed. Pass --machine with a file from 'weftfft check'."
                    : fmt::format("The speed {} nodes is assumed. Pass --{}-bandwidth or --machine.",
                                  rate == "node" ? "within" : "between", rate));
  }
  return rows;
}

std::string prediction_rows(const PlanResult& result) {
  const Prediction& predicted = result.predicted;
  const Rates& rates = result.rates;
  const Topology& topology = result.setup.topology;
  std::string speeds = format_speed(rates.memory) + " in a device's memory";
  const bool uses_host = result.setup.mode == Mode::streamed ||
                         (topology.has_messages() && topology.message_transport == Transport::mpi);
  if (uses_host) speeds += fmt::format(", {} to its host", format_speed(rates.host_link));
  if (result.estimate.bytes_within_nodes > 0 && result.devices_per_node > 1)
    speeds += fmt::format(", {} within its node", format_speed(rates.within_node));
  if (result.nodes > 1)
    speeds += fmt::format(", {} from a node", format_speed(rates.network * result.devices_per_node));
  return row("predicted", fmt::format("{} for one transform: passes {}, exposed exchange {}",
                                      format_seconds(predicted.seconds()), format_seconds(predicted.passes),
                                      format_seconds(predicted.exposed_exchange))) +
         row("", "at " + speeds) + assumption_rows(result.assumed);
}

std::string scaling_table(const PlanResult& result) {
  constexpr std::string_view kRow = "{:>6} {:>6}  {:<9} {:<15} {:<8} {:>10} {:>10} {:>10} {:>10} {:>10}\n";
  std::string table = "\nPredicted, not measured: the time of one transform, and the memory of a rank\n" +
                      fmt::format(kRow, "nodes", "ranks", "grid", "transport", "mode", "time", "passes",
                                  "exposed", "device", "host");
  std::vector<std::string> unmentioned;
  for (const ScalingRow& each : result.scaling) {
    std::string transports(name_of(each.transport));
    if (each.between_nodes) transports += fmt::format("+{}", name_of(*each.between_nodes));
    table += fmt::format(kRow, each.nodes, each.ranks, format_grid(each.grid), transports, name_of(each.mode),
                         format_seconds(each.predicted.seconds()), format_seconds(each.predicted.passes),
                         format_seconds(each.predicted.exposed_exchange), format_bytes(each.device_bytes),
                         format_bytes(each.host_bytes));
    for (const std::string& rate : each.assumed) {
      if (std::ranges::count(result.assumed, rate) + std::ranges::count(unmentioned, rate) == 0)
        unmentioned.push_back(rate);
    }
  }
  return assumption_rows(unmentioned) + table;
}

std::string axis_rows(const Attributes& recorded) {
  const auto number = [&](const char* name) { return std::get<double>(recorded.at(name)); };
  const auto word = [&](const char* name) { return std::get<std::string>(recorded.at(name)); };
  std::string center = fmt::format("{:.2f}, {}", number("center"), word("center_source"));
  if (recorded.contains("center_uncertainty"))
    center += fmt::format(" to within {:.2f}", number("center_uncertainty"));
  if (recorded.contains("center_step"))
    center = fmt::format("{:g} in the first slice, and {:g} more in each", number("center"),
                         number("center_step"));
  std::string rows = row("centre", center);
  if (recorded.contains("lean"))
    rows += row("lean", fmt::format("{:.3f} degrees, {}", number("lean"), word("lean_source")));
  const std::string motors =
      recorded.contains("translations") ? ", by the translations " + word("translations") : "";
  if (recorded.contains("largest_shift")) {
    rows += row("shifts", fmt::format("of up to {:.2f} pixels{}", number("largest_shift"), motors));
  } else if (!motors.empty()) {
    rows += row("shifts", "none: the sample's translations do not move its image");
  }
  return rows;
}

std::string method_rows(const Attributes& recorded) {
  if (!recorded.contains("iterations")) return {};
  return row("method", fmt::format("{}, {} on {} at a time, residual {:.3g}",
                                   std::get<std::string>(recorded.at("method")),
                                   counted(std::get<Index>(recorded.at("iterations")), "iteration"),
                                   counted(std::get<Index>(recorded.at("block_rows")), "row"),
                                   std::get<double>(recorded.at("residual"))));
}

std::string settings_rows(const Attributes& recorded) {
  const auto number = [&](const char* name) { return std::get<double>(recorded.at(name)); };
  const auto count = [&](const char* name) { return std::get<Index>(recorded.at(name)); };
  const auto word = [&](const char* name) { return std::get<std::string>(recorded.at(name)); };
  std::string rows =
      row("scan",
          fmt::format("{}, flats {}, darks {}", format_shape(std::get<Shape>(recorded.at("scan_shape"))),
                      count("flat_count"), count("dark_count"))) +
      (word("values") != "counts" ? row("", "The projections are taken as " + word("values") + '.') : "") +
      row("angles",
          fmt::format("{:g} to {:g} degrees{}", number("first_angle"), number("last_angle"),
                      recorded.contains("angles") ? "" : ", evenly spaced, " + word("angles_source"))) +
      (recorded.contains("missing_degrees")
           ? row("", fmt::format("{:.1f} degrees of the {}turn are missing.", number("missing_degrees"),
                                 recorded.contains("tilt") ? "" : "half "))
           : "") +
      axis_rows(recorded) + method_rows(recorded);
  if (recorded.contains("flat_series"))
    rows += row("flats", fmt::format("interpolated in time between {} series", count("flat_series")));
  if (recorded.contains("bin"))
    rows += row("binned", fmt::format("by {}; the scan and the slices count binned pixels", count("bin")));
  if (recorded.contains("tilt"))
    rows += row("tilt", fmt::format("{:g} degrees, with a volume of {}", number("tilt"),
                                    counted(count("height"), "slice")));
  rows += row("repaired", fmt::format("{} of bad pixels, {} of zingers",
                                      counted(count("bad_pixel_count"), "value"), count("zinger_count")));
  for (const std::string frames : {"projection", "flat", "dark"}) {
    if (const std::string name = "bad_" + frames + 's'; recorded.contains(name)) {
      rows +=
          row("left out", fmt::format("{} of the {}s: frames {}", count(("bad_" + frames + "_count").c_str()),
                                      frames, word(name.c_str())));
    }
  }
  if (recorded.contains("unlit_rows"))
    rows += row("no beam",
                "in the rows " + word("unlit_rows") +
                    (recorded.contains("tilt") ? ", which count as empty" : ", whose slices are blank"));
  if (recorded.contains("paganin")) {
    rows += row("Paganin",
                fmt::format("delta/beta {:g}, {:g} keV, distance {:g} m, pixels of {:g} m", number("paganin"),
                            number("energy"), number("distance"), number("pixel_size")));
  }
  if (recorded.contains("unsharp_sigma")) {
    rows += row("unsharp", fmt::format("sigma {:g}, coefficient {:g}", number("unsharp_sigma"),
                                       number("unsharp_coefficient")));
  }
  if (recorded.contains("ring_width"))
    rows += row("rings", "stripes of up to " + counted(count("ring_width"), "column"));
  if (recorded.contains("scale_factor")) {
    rows += row("values", fmt::format("stored x {:g} + {:g}, in {}; {} clipped", number("scale_factor"),
                                      number("add_offset"), word("units"), count("clipped_count")));
  } else if (word("units") != "1/pixel") {
    rows += row("values", fmt::format("in {}, for pixels of {:g} m", word("units"), number("pixel_size")));
  }
  return rows;
}

std::string stage_list(const tomo::StageSeconds& seconds, std::initializer_list<tomo::Stage> stages) {
  std::string list;
  for (const tomo::Stage stage : stages) {
    if (seconds[stage] == 0) continue;
    list +=
        fmt::format("{}{} {}", list.empty() ? "" : ", ",
                    tomo::kStageNames.at(static_cast<std::size_t>(stage)), format_seconds(seconds[stage]));
  }
  return list;
}

}  // namespace

std::string as_text(const TransformResult& result) {
  const Task& task = result.task;
  return row("input", format_location(result.input)) +
         row("transform",
             fmt::format("{}{}, norm {}", task.direction == Direction::inverse ? "inverse of " : "",
                         describe(task.transform), name_of(task.transform.norm))) +
         rows_of(result.setup) +
         row("time",
             fmt::format("plan {}, read {}, transform {}, write {}", format_seconds(result.plan_seconds),
                         format_seconds(result.read_seconds), format_seconds(result.transform_seconds),
                         format_seconds(result.write_seconds))) +
         row("output", fmt::format("{} ({} {})", format_location(result.output),
                                   format_shape(task.result_shape), name_of(task.result_element))) +
         (result.preview ? row("preview", result.preview->string()) : "");
}

std::string as_text(const ReconstructResult& result) {
  using enum tomo::Stage;
  const tomo::Chunking& chunking = result.chunking;
  const tomo::Extents& extents = chunking.extents;
  const auto& slices = std::get<Shape>(result.parameters.at("slices"));
  const auto step = result.parameters.find("slice_step");
  return row("input", format_location(result.input)) + settings_rows(result.parameters) +
         row("device", format_device(result.device)) + row("ranks", std::to_string(extents.ranks)) +
         (extents.ranks > 1 ? row("transport", name_of(result.transport)) : "") +
         row("chunks",
             fmt::format("{} of {} read; {} or {} at a time on a rank", counted(chunking.bands(), "band"),
                         counted(chunking.window_rows(), "row"), counted(chunking.batch, "projection"),
                         counted(chunking.slices, "slice"))) +
         row("memory",
             fmt::format("{} a rank on its device, {} on its host", format_bytes(result.footprint.device),
                         format_bytes(result.footprint.host))) +
         row("time", format_seconds(result.seconds[total])) +
         row("  host", stage_list(result.seconds, {plan, center, read, write})) +
         row("  device", stage_list(result.seconds, {upload, filter, exchange, rings, ramp, back_project,
                                                     iterate, download})) +
         (result.resumed_slices > 0 ? row("resumed", "after " + counted(result.resumed_slices, "slice"))
                                    : "") +
         row("output",
             fmt::format(
                 "{} ({} {}, slices {}-{}{})", format_location(result.output), format_shape(result.shape),
                 result.parameters.contains("scale_factor") ? "uint16" : "f32", slices.front(), slices.back(),
                 step == result.parameters.end() ? "" : fmt::format(":{}", std::get<Index>(step->second)))) +
         (result.preview ? row("preview", result.preview->string()) : "");
}

std::string as_text(const PlanResult& result) {
  if (result.script) return *result.script;
  std::string text;
  if (const auto& nonuniform = result.nonuniform) {
    text =
        row("planned", fmt::format("{}, with a window of {} cells", nonuniform->first, nonuniform->second)) +
        row("", "The memory is for points that lie evenly. The time is that of the grid's transform alone.");
  }
  text +=
      row("transform",
          (result.direction == Direction::inverse ? "inverse of " : "") + describe(result.transform)) +
      row("nodes", fmt::format("{}, with ranks placed {} to a node", result.nodes, result.ranks_per_node)) +
      rows_of(result.setup) + row("budget", format_bytes(result.device_budget) + " on a rank's device");
  if (result.sizes) {
    const auto& [fitting, fast] = *result.sizes;
    std::string sizes = "fits on " + counted(fitting, "rank");
    if (fast) sizes += fmt::format(", and runs in the fast mode on {}", *fast);
    text += row("least", sizes);
  }
  if (result.setup.ranks > 1) {
    text += row("traffic", fmt::format("{} within nodes and {} between them",
                                       format_bytes(result.estimate.bytes_within_nodes),
                                       format_bytes(result.estimate.bytes_between_nodes)));
  }
  text += prediction_rows(result);
  if (!result.scaling.empty()) return text + scaling_table(result);
  if (result.direction != Direction::inverse)
    text += untimed_step_table(Direction::forward, result.estimate.forward_steps);
  if (result.direction != Direction::forward)
    text += untimed_step_table(Direction::inverse, result.estimate.inverse_steps);
  return text;
}

std::string as_text(const TiltedPlanResult& result) {
  return row("scan", fmt::format("{} at a tilt of {:g} degrees", format_shape(result.scan), result.tilt)) +
         row("volume", format_shape(result.volume)) +
         row("nodes", fmt::format("{}, with ranks placed {} to a node",
                                  ceil_div(result.ranks, result.ranks_per_node), result.ranks_per_node)) +
         row("device", format_device(result.device)) + row("ranks", std::to_string(result.ranks)) +
         row("planes",
             fmt::format("{}, {}", result.planes,
                         result.are_planes_on_host ? "streamed from the hosts" : "on the devices")) +
         row("sent", format_bytes(result.bytes_sent) + " in the back-projection") +
         row("memory",
             fmt::format("{} on a rank's device, {} on its host", format_bytes(result.footprint.device),
                         format_bytes(result.footprint.host))) +
         row("budget", format_bytes(result.device_budget) + " on a rank's device");
}

std::string as_text(const BenchResult& result) {
  return row("transform", describe(result.transform)) + rows_of(result.setup) +
         row("", fmt::format("{} less is free on the device, by the driver's count",
                             format_bytes(result.device_bytes_taken))) +
         row("plan", format_seconds(result.plan_seconds)) +
         row("forward", format_spread(result.forward, result.repeats)) +
         row("inverse", format_spread(result.inverse, result.repeats)) + copy_row(result) +
         row("error", fmt::format("{:.1e} {} after a round trip (bound {:.1e})", result.round_trip_error,
                                  result.is_l2_error ? "in the L2 norm" : "of the largest value",
                                  result.error_bound)) +
         step_table("forward", result.forward_steps, result.step_repeats) +
         step_table("inverse", result.inverse_steps, result.step_repeats);
}

std::string as_text(const DevicesResult& result) {
  std::string text;
  for (const BackendStatus& backend : result.backends) {
    if (backend.devices.empty())
      text += fmt::format("{}: missing. {}\n", name_of(backend.backend), backend.problem);
    for (const DeviceInfo& device : backend.devices) {
      text += fmt::format("{} ({}, {}, {})\n", format_device(device), device.is_gpu ? "GPU" : "no GPU",
                          format_bytes(device.memory), device.driver);
    }
  }
  text += '\n';
  for (std::size_t rank = 0; rank < result.ranks.size(); ++rank) {
    const RankDevice& entry = result.ranks[rank];
    text += fmt::format("rank {} on {} has {}\n", rank, entry.host, format_device(entry.device));
  }
  return text;
}

}  // namespace weft::cli
