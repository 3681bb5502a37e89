#include "dist/cost.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

// Only the ratios of these figures matter.
struct Link {
  double bytes_per_second;
  double seconds_per_message;
};
constexpr double kMemoryBytesPerSecond = 2500e9;
constexpr Link kWithinNode{250e9, 2e-6};
constexpr Link kBetweenNodes{25e9, 5e-6};
constexpr double kSecondsPerPiece = 20e-6;

double trip_seconds(double bytes) { return 2 * bytes / kMemoryBytesPerSecond; }

// Exchanges on one topology. The slowest rank sets the pace, and that is the one with the fewest partners on
// its own node.
class ExchangeModel {
 public:
  explicit ExchangeModel(const Topology& topology) : node_of_(topology.node_of) {}

  [[nodiscard]] ProcessGroup all() const { return {0, 1, static_cast<int>(node_of_.size())}; }

  /// For this row or column, and all like it.
  double seconds(double bytes, const ProcessGroup& group) {
    const auto [known, is_new] = fewest_near_.try_emplace({group.step, group.size});
    if (is_new) known->second = fewest_near(group);
    const auto to_one = [&](Link link) {
      return bytes / group.size / link.bytes_per_second + link.seconds_per_message;
    };
    return (known->second - 1) * to_one(kWithinNode) + (group.size - known->second) * to_one(kBetweenNodes);
  }

 private:
  // The rank itself counts.
  [[nodiscard]] int fewest_near(ProcessGroup group) const {
    int fewest = group.size;
    std::vector<int> on_node(node_of_.size());
    for (int i = 0; i < all().size / group.size && fewest > 1; ++i) {
      group.first = group.step == 1 ? i * group.size : i;
      for (int member = 0; member < group.size; ++member) ++on_node[node_of_[group.rank(member)]];
      for (int member = 0; member < group.size; ++member) {
        const int near = std::exchange(on_node[node_of_[group.rank(member)]], 0);
        if (near > 0) fewest = std::min(fewest, near);
      }
    }
    return fewest;
  }

  const std::vector<int>& node_of_;
  std::map<std::pair<int, int>, int> fewest_near_;
};

// No box is larger than rank 0's.
double estimated_seconds(const Problem& problem, const Decomposition& decomposition,
                         ExchangeModel& exchanges) {
  const Transform& transform = problem.transform;
  const int axis_count = static_cast<int>(transform.shape.size());
  // In a stage's pencils, once the passes of the stage `done` have run.
  const auto bytes_held = [&](std::size_t stage, std::size_t done) {
    return static_cast<double>(decomposition.box(shape_after(problem, decomposition, done), stage, 0).size() *
                               bytes_of(output_element(transform)));
  };
  const auto bytes_in = [&](std::size_t stage) { return bytes_held(stage, stage); };
  const auto reshaping = [&](std::size_t stage) {
    return 2 * trip_seconds(bytes_in(stage)) + exchanges.seconds(bytes_in(stage), exchanges.all());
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
    seconds += exchanges.seconds(std::max(bytes_in(stage - 1), bytes_held(stage, stage - 1)),
                                 decomposition.axis_swap(stage - 1, stage, 0).group);
  }
  if (reshapes_input(problem, decomposition)) seconds += reshaping(0);
  if (reshapes_output(problem, decomposition)) seconds += reshaping(stages.size() - 1);
  return seconds;
}

}  // namespace

std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid) {
  std::vector<Decomposition> all = decompositions(problem, topology.ranks(), grid);
  const auto share_of = [&](const Decomposition& each) {
    return static_cast<double>(largest_share(problem, each));
  };
  const double most_even = share_of(std::ranges::min(all, {}, share_of));
  const bool has_boxes = !problem.input_boxes.empty() || !problem.output_boxes.empty();
  ExchangeModel exchanges(topology);
  for (Decomposition& each : all) {
    // The caller works on the boxes too, so leaving most GPUs idle costs more than the transform shows.
    const double imbalance = share_of(each) / most_even;
    const double factor = imbalance > 2 && !has_boxes ? imbalance : 1;
    // As floats, sums that differ only in their order tie, and the conventional one stays first.
    each.seconds = static_cast<float>(factor * estimated_seconds(problem, each, exchanges));
  }
  std::ranges::stable_sort(all, {}, &Decomposition::seconds);
  return all;
}

double added_seconds(const Problem& problem, int ranks, const Candidate& candidate) {
  const Transform& transform = problem.transform;
  const double bytes =
      static_cast<double>(product(output_shape(transform)) * bytes_of(output_element(transform))) / ranks;
  if (candidate.mode == Mode::fast) {
    const double for_scratch = candidate.divisor == 1 ? 0 : 0.5 - 1 / static_cast<double>(candidate.divisor);
    return (for_scratch + (candidate.keeps_overflow ? 0 : 1)) * trip_seconds(bytes);
  }
  // Each piece is gathered and scattered: within the device, or over a bus that is about as fast as a
  // network.
  const double copy =
      candidate.mode == Mode::lean ? trip_seconds(bytes) : 2 * bytes / kBetweenNodes.bytes_per_second;
  return 2 * copy + static_cast<double>(candidate.divisor) * kSecondsPerPiece;
}

}  // namespace weft
