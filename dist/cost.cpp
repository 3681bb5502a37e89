#include "dist/cost.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

// Typical of a GPU cluster. Only their ratios matter.
struct Link {
  double bytes_per_second;
  double seconds_per_message;
};
constexpr double kMemoryBytesPerSecond = 2500e9;
constexpr Link kWithinNode{250e9, 2e-6};
constexpr Link kBetweenNodes{25e9, 5e-6};

double trip_seconds(double bytes) { return 2 * bytes / kMemoryBytesPerSecond; }

// Rank 0 stands for all: no box is larger than its.
double exchange_seconds(double bytes, const ProcessGroup& group, const Topology& topology) {
  double seconds = 0;
  for (int member = 1; member < group.size; ++member) {
    const Link link = topology.node_of[group.rank(member)] == 0 ? kWithinNode : kBetweenNodes;
    seconds += bytes / group.size / link.bytes_per_second + link.seconds_per_message;
  }
  return seconds;
}

double estimated_seconds(const Problem& problem, const Decomposition& decomposition,
                         const Topology& topology) {
  const Transform& transform = problem.transform;
  const int axis_count = static_cast<int>(transform.shape.size());
  // In a stage's pencils, once the passes of the stage `done` have run.
  const auto bytes_held = [&](std::size_t stage, std::size_t done) {
    return static_cast<double>(decomposition.box(shape_after(problem, decomposition, done), stage, 0).size() *
                               bytes_of(output_element(transform)));
  };
  const auto bytes_in = [&](std::size_t stage) { return bytes_held(stage, stage); };
  const auto reshaping = [&](std::size_t stage) {
    return 2 * trip_seconds(bytes_in(stage)) +
           exchange_seconds(bytes_in(stage), {0, 1, topology.ranks()}, topology);
  };
  const std::vector<Pencils>& stages = decomposition.stages;
  double seconds = 0;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const auto passes = std::ranges::count_if(decomposition.axes_of(stage, axis_count),
                                              [&](int axis) { return changes_axis(transform, axis); });
    // Cutting the contiguous axis shortens the runs in memory.
    const bool cuts_rows = stages[stage].p_axis == axis_count - 1 || stages[stage].q_axis == axis_count - 1;
    seconds += static_cast<double>(std::max<Index>(passes, 1)) * trip_seconds(bytes_in(stage)) *
               (cuts_rows ? 1.1 : 1);
    if (stage == 0) continue;
    const AxisSwap axis_swap = axis_swap_between(decomposition.grid, stages[stage - 1], stages[stage], 0);
    seconds += exchange_seconds(std::max(bytes_in(stage - 1), bytes_held(stage, stage - 1)), axis_swap.group,
                                topology);
  }
  if (reshapes_input(problem, decomposition)) seconds += reshaping(0);
  if (reshapes_output(problem, decomposition)) seconds += reshaping(stages.size() - 1);
  return seconds;
}

}  // namespace

std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid) {
  std::vector<std::pair<float, Decomposition>> timed;
  for (Decomposition& each : decompositions(problem, topology.ranks(), grid)) {
    // As floats, sums that differ only in their order tie, and the conventional one stays first.
    const auto seconds = static_cast<float>(estimated_seconds(problem, each, topology));
    timed.emplace_back(seconds, std::move(each));
  }
  std::ranges::stable_sort(timed, {}, &std::pair<float, Decomposition>::first);
  std::vector<Decomposition> ranked;
  ranked.reserve(timed.size());
  for (auto& [seconds, decomposition] : timed) ranked.push_back(std::move(decomposition));
  return ranked;
}

}  // namespace weft
