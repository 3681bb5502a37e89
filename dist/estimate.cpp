#include "dist/estimate.hpp"

#include <algorithm>
#include <map>

#include "core/box.hpp"
#include "dist/chooser.hpp"

namespace weft {
namespace {

// Ranks whose boxes have the same shapes, and whose neighbours' do, need the same memory and send the same.
struct RankClass {
  int rank = 0;
  int count = 0;
};

Shape traits_of_rank(const Shape& extents, Grid grid, const Cluster& cluster, int rank) {
  const int node = rank / cluster.ranks_per_node * cluster.ranks_per_node;
  const int node_end = std::min(node + cluster.ranks_per_node, cluster.ranks);
  Shape traits{rank == 0 ? 1 : 0};
  traits.reserve(1 + 6 * extents.size());
  for (const Index extent : extents) {
    const Partition rows{extent, grid.p};
    const Partition columns{extent, grid.q};
    traits.insert(traits.end(), {rows.size(rank / grid.q), columns.size(rank % grid.q), 0, 0, 0, 0});
    const std::span near = std::span(traits).last(4);
    for (int other = node; other < node_end; ++other) {
      if (other % grid.q == rank % grid.q) {
        near[0] += 1;
        near[1] += rows.size(other / grid.q);
      }
      if (other / grid.q == rank / grid.q) {
        near[2] += 1;
        near[3] += columns.size(other % grid.q);
      }
    }
  }
  return traits;
}

// Rank 0 comes first, and is alone in its class.
std::vector<RankClass> rank_classes(const Problem& problem, Grid grid, const Cluster& cluster,
                                    bool each_alone) {
  Shape extents = output_shape(problem.transform);
  if (problem.filter || !problem.transform.modes.empty())
    extents.insert(extents.end(), problem.input_shape().begin(), problem.input_shape().end());
  std::ranges::sort(extents);
  extents.erase(std::unique(extents.begin(), extents.end()), extents.end());
  std::vector<RankClass> classes;
  std::map<Shape, std::size_t> positions;
  for (int rank = 0; rank < cluster.ranks; ++rank) {
    const auto [found, is_new] = positions.try_emplace(
        each_alone ? Shape{rank} : traits_of_rank(extents, grid, cluster, rank), classes.size());
    if (is_new) classes.push_back({rank, 0});
    ++classes[found->second].count;
  }
  return classes;
}

Topology topology_of(const Cluster& cluster, Residence residence) {
  Topology topology = uniform_topology(cluster.ranks, cluster.ranks_per_node, cluster.peer_within_nodes,
                                       cluster.message_transport);
  if (!topology.has_messages()) topology.message_transport = Transport::mpi;
  topology.least_chunk = cluster.limits.least_chunk;
  // A job with host arrays opens no other transport, so it compares decompositions on this one.
  return residence == Residence::host ? topology.staged() : topology;
}

void add_ranks(Estimate& estimate, const Graph& graph, const RankClass& ranks) {
  if (ranks.rank == 0 || graph.memory.device_total() > estimate.memory.device_total()) {
    estimate.memory = graph.memory;
    estimate.forward_steps = graph.call(Direction::forward).phases;
    estimate.inverse_steps = graph.call(Direction::inverse).phases;
  }
  estimate.host_bytes = std::max(estimate.host_bytes, graph.memory.host_total());
  const std::vector<int>& node_of = estimate.topology.node_of;
  for (const PlacedExchange& placed : exchanges_of(graph.call(Direction::forward))) {
    for (const Segment& segment : graph.exchanges[placed.exchange].sends) {
      if (segment.peer == ranks.rank) continue;
      const bool is_near = node_of[segment.peer] == node_of[ranks.rank];
      (is_near ? estimate.bytes_within_nodes : estimate.bytes_between_nodes) +=
          ranks.count * segment.range.bytes;
    }
  }
}

// Judges candidates for all ranks, by one graph for each class of them.
class DryRun {
 public:
  DryRun(const Request& request, const Cluster& cluster)
      : problem_(request.problem),
        cluster_(cluster),
        chooser_(request, topology_of(cluster, request.terms.residence), cluster.limits, 0, cluster.machine),
        judge_{budget_of(request.terms, cluster.device_memory, {cluster.host_memory}, cluster.limits),
               [this](const Candidate& candidate) { return neediest(candidate, false); }} {
    judge_.budget.device_sharers = 1;
    judge_.budget.terms.workspace.reset();
    judge_.budget.terms.arrays_allocated = false;
  }
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;

  std::optional<Candidate> choice() { return choose(chooser_.candidates(), judge_); }

  Estimate estimate(const Advice& advice) {
    if (const std::optional<Candidate> chosen = choice()) {
      if (copies_boxes(*chosen)) neediest(*chosen, true);
      return last_;
    }
    std::optional<Estimate> nearest;
    const std::string refusal = chooser_.refusal(judge_, [&](const Candidate& candidate) {
      const std::string shortage = judge_.budget.shortage(neediest(candidate, true));
      if (!nearest) nearest = last_;
      return refusal_text(title_, cluster_.ranks, shortage) + (advice ? advice(candidate.residence()) : "");
    });
    last_ = nearest.value_or(last_);
    last_.refusal = refusal;
    return last_;
  }

 private:
  // What a copy of boxes sends depends on where the rank's box lies, and not on its shape alone.
  [[nodiscard]] bool copies_boxes(const Candidate& candidate) const {
    return candidate.mode == Mode::fast && reshapes_output(problem_, chooser_.decomposition(candidate));
  }

  // Those of the rank that is furthest past the budget. Unless `is_thorough`, the first that is past it will
  // do.
  Needs neediest(const Candidate& candidate, bool is_thorough) {
    const Grid grid = chooser_.decomposition(candidate).grid;
    last_ = {{}, candidate.mode, candidate.placement, grid, chooser_.topology(candidate), candidate.seconds};
    last_.candidate = candidate;
    last_.decomposition = chooser_.decomposition(candidate);
    const auto needs_in = [&](const RankClass& ranks) {
      const Graph graph = chooser_.lower(candidate, ranks.rank);
      title_ = graph.title;
      add_ranks(last_, graph, ranks);
      return needs_of(graph);
    };
    const auto excess = [&](const Needs& needs) { return judge_.budget.excess(needs); };
    Needs worst = needs_in({0, 1});
    if (!is_thorough && excess(worst) > 0) return worst;
    const std::vector<RankClass> classes =
        rank_classes(problem_, grid, cluster_, is_thorough && copies_boxes(candidate));
    for (const RankClass& ranks : std::span(classes).subspan(1)) {
      worst = std::ranges::max({worst, needs_in(ranks)}, {}, excess);
      if (!is_thorough && excess(worst) > 0) break;
    }
    return worst;
  }

  const Problem& problem_;
  const Cluster& cluster_;
  Chooser chooser_;
  Judge judge_;
  /// Of the candidate that was judged last.
  std::string title_;
  Estimate last_;
};

}  // namespace

Estimate estimate(const Request& request, const Cluster& cluster, const Advice& advice) {
  return DryRun(request, cluster).estimate(advice);
}

bool fits(const Request& request, const Cluster& cluster) {
  return DryRun(request, cluster).choice().has_value();
}

}  // namespace weft
