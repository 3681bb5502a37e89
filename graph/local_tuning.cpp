#include "graph/local_tuning.hpp"

#include <fmt/format.h>

#include <limits>
#include <set>

#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "graph/tilings.hpp"
#include "graph/trial_arrays.hpp"

namespace weft {
namespace {

std::string subject_of(const Device& device, const Graph& graph) {
  const Signature& signature = graph.signature;
  return fmt::format("{} of {} {}; strides {} and {}; {} mode; {} {}", graph.title,
                     name_of(signature.input.form.element), name_of(signature.placement),
                     format_shape(signature.input.layout.strides),
                     format_shape(signature.output.layout.strides), name_of(graph.mode),
                     name_of(device.info().backend), device.info().name);
}

// The tuner's own arrays count beside any that exist.
bool leaves_room_for_arrays(const Graph& graph, const MemoryTerms& terms) {
  return !terms.arrays_allocated || !terms.memory_budget ||
         graph.memory.device_total() + graph.memory.arrays <= *terms.memory_budget;
}

std::optional<std::string> time_tilings(const Device& device, const LocalRequest& request, Mode mode) {
  std::set<std::string> timed;
  return fastest_tiling(limits_of(device), [&](const Limits& limits) {
    double seconds = std::numeric_limits<double>::infinity();
    is_possible([&] {
      Graph graph = request.plan(limits);
      if (graph.mode != mode || !timed.insert(describe(graph)).second ||
          !leaves_room_for_arrays(graph, request.terms))
        return;
      LocalJob job(device, std::move(graph), request.workspace);
      TrialArrays arrays(device, job.graph(), request.filter);
      seconds = best_time([&] {
        const Stopwatch watch;
        for (const Direction direction : kDirections) job.run(arrays.call(direction));
        job.synchronize({});
        return watch.seconds();
      });
    });
    return seconds;
  });
}

}  // namespace

std::unique_ptr<LocalJob> start_local_job(const Device& device, const LocalRequest& request) {
  Graph graph = request.plan(limits_of(device));
  if (!request.tune || graph.mode == Mode::streamed)
    return std::make_unique<LocalJob>(device, std::move(graph), request.workspace);

  const std::string subject = subject_of(device, graph);
  const auto replan = [&](const std::optional<std::string>& tiling) {
    std::optional<Graph> tiled;
    if (tiling) is_possible([&] { tiled = request.plan(with_tiling(limits_of(device), *tiling)); });
    if (!tiled || tiled->mode != graph.mode) return false;
    graph = std::move(*tiled);
    return true;
  };
  std::optional<std::string> tiling = recall_tiling(subject);
  std::string_view origin = kRemembered;
  // What won once may not fit today, or only in a slower mode.
  if (!replan(tiling)) {
    tiling = time_tilings(device, request, graph.mode);
    origin = replan(tiling) ? kTimedNow : kNotTimed;
    if (tiling) remember_tiling(subject, *tiling);
  }
  return std::make_unique<LocalJob>(
      device, std::move(graph), request.workspace,
      describe_tuning(origin, tiling.value_or(std::string(kDefaultTiling))) + '\n');
}

}  // namespace weft
