#include "dist/estimator.hpp"

#include <algorithm>
#include <map>

#include "core/box.hpp"
#include "dist/cost.hpp"

namespace weft {
namespace {

Shape traits_of_rank(const Shape& shape, const Decomposition& decomposition, const Cluster& cluster,
                     int rank) {
  const Grid grid = decomposition.grid;
  const int node = rank / cluster.ranks_per_node * cluster.ranks_per_node;
  const int node_end = std::min(node + cluster.ranks_per_node, cluster.ranks);
  Shape traits{rank == 0 ? 1 : 0};
  for (const Index extent : shape) {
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

Needs worse_of(const Needs& a, const Needs& b) {
  MemoryUse memory = std::ranges::max(a.memory, b.memory, {}, &MemoryUse::device_total);
  const MemoryUse& host = std::ranges::max(a.memory, b.memory, {}, &MemoryUse::host_total);
  memory.host_arrays = host.host_arrays;
  memory.host_workspace = host.host_workspace;
  memory.pinned_host = host.pinned_host;
  return {memory, std::max(a.share, b.share), std::max(a.largest_buffer, b.largest_buffer)};
}

}  // namespace

Estimator::Estimator(const Transform& transform, const Options& options, const Cluster& cluster)
    : problem_{.transform = checked(transform),
               .placement = options.placement,
               .output_like_input = options.output_like_input},
      cluster_(cluster),
      budget_(budget_of(terms_of(options), cluster.device_memory, cluster.host_memory, cluster.limits)),
      topology_(options.residence == Residence::host
                    ? uniform_topology(cluster.ranks, cluster.ranks_per_node, false, Transport::mpi)
                    : uniform_topology(cluster.ranks, cluster.ranks_per_node, cluster.peer_within_nodes,
                                       cluster.message_transport)) {
  if (!topology_.has_messages()) topology_.message_transport = Transport::mpi;
  topology_.least_chunk = cluster.limits.least_chunk;
  budget_.device_sharers = 1;
  budget_.terms.workspace.reset();
  budget_.terms.arrays_allocated = false;
  decomposition_ = rank_decompositions(problem_, topology_, options.grid).front();
}

Outcome Estimator::attempt(const std::vector<Candidate>& candidates) {
  return plan_within(budget_, candidates,
                     [&](const Candidate& candidate) { return plan_all(candidate, false); });
}

Estimate Estimator::estimate() {
  // What a copy of boxes sends depends on where the rank's box lies, and not on its shape alone.
  const bool copies_boxes =
      budget_.terms.residence == Residence::device && reshapes_output(problem_, decomposition_);
  for (int rank = 0; copies_boxes && rank < cluster_.ranks; ++rank) rank_classes_.push_back({rank, 1});
  const Outcome outcome = attempt(candidates_for(budget_.terms));
  if (!outcome.shortage.empty()) {
    const std::string shortage = budget_.shortage(plan_all(outcome.candidate, true));
    last_.refusal = refusal_text(title_, cluster_.ranks, shortage);
  }
  return last_;
}

const std::vector<Estimator::RankClass>& Estimator::rank_classes() {
  if (!rank_classes_.empty()) return rank_classes_;
  const Shape extents = output_shape(problem_.transform);
  std::map<Shape, std::size_t> positions;
  for (int rank = 0; rank < cluster_.ranks; ++rank) {
    const auto [found, is_new] =
        positions.try_emplace(traits_of_rank(extents, decomposition_, cluster_, rank), rank_classes_.size());
    if (is_new) rank_classes_.push_back({rank, 0});
    ++rank_classes_[found->second].count;
  }
  return rank_classes_;
}

Needs Estimator::plan_all(const Candidate& candidate, bool goes_on_after_failure) {
  Estimate& estimate = last_ = {.mode = candidate.mode, .grid = decomposition_.grid, .topology = topology_};
  Needs worst;
  const auto add = [&](const RankClass& rank_class) {
    const Schedule schedule =
        make_schedule(problem_, decomposition_, topology_, rank_class.rank, cluster_.limits, candidate);
    const Needs needs = needs_of(schedule.signature, schedule.resources, schedule.memory);
    title_ = schedule.title;
    if (rank_class.rank == 0 || needs.memory.device_total() > estimate.memory.device_total()) {
      estimate.memory = needs.memory;
      estimate.forward_steps = phases_of(schedule, Direction::forward);
      estimate.inverse_steps = phases_of(schedule, Direction::inverse);
    }
    worst = worse_of(worst, needs);
    estimate.host_bytes = worst.memory.host_total();
    count_traffic(schedule, rank_class.count, estimate);
    return goes_on_after_failure || budget_.shortage(worst).empty();
  };
  if (!add({0, 1})) return worst;
  for (const RankClass& rank_class : std::span(rank_classes()).subspan(1)) {
    if (!add(rank_class)) break;
  }
  return worst;
}

void Estimator::count_traffic(const Schedule& schedule, int ranks, Estimate& estimate) const {
  for_each_step<Transpose>(std::span(schedule.steps).first(1), [&](const Transpose& transpose) {
    const Exchange& exchange = schedule.exchanges[transpose.exchange];
    for (const Segment& segment : exchange.sends) {
      if (segment.peer == exchange.rank) continue;
      const bool is_near = topology_.node_of[segment.peer] == topology_.node_of[exchange.rank];
      (is_near ? estimate.bytes_within_nodes : estimate.bytes_between_nodes) += ranks * segment.range.bytes;
    }
  });
}

}  // namespace weft
