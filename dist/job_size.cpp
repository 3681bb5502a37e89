#include "dist/job_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

// Fewer ranks cannot hold the arrays alone.
Index least_ranks(const Request& request, const Cluster& cluster) {
  const Problem& problem = request.problem;
  const Budget budget =
      budget_of({.memory_budget = request.terms.memory_budget, .host_budget = request.terms.host_budget},
                cluster.device_memory, {cluster.host_memory}, cluster.limits);
  const Bytes room =
      request.terms.residence == Residence::host ? budget.host_bytes({}) : budget.device_bytes({});
  const Bytes input = product(problem.input_shape()) * bytes_of(problem.transform.element);
  return ceil_div(problem.placement == Placement::in_place ? input : 2 * input, std::max<Bytes>(room, 1));
}

// The next size of a job that is worth trying.
int next_size(int ranks, int ranks_per_node) {
  constexpr int kSizesInAnOctave = 64;
  if (ranks < ranks_per_node) return ranks + 1;
  const auto nodes = static_cast<unsigned>(ranks / ranks_per_node);
  const int step = ranks_per_node * std::max(1, static_cast<int>(std::bit_floor(nodes)) / kSizesInAnOctave);
  return (ranks / step + 1) * step;
}

Request with_own_choices(Request request) {
  request.problem.input_boxes.clear();
  request.problem.output_boxes.clear();
  request.terms.may_stream = false;
  request.preferred_placements.clear();
  request.decomposition.clear();
  return request;
}

}  // namespace

std::optional<int> fewest_ranks(Request request, Cluster cluster) {
  request = with_own_choices(std::move(request));
  request.grid.reset();
  request.transport = cluster.message_transport;
  const Index least = least_ranks(request, cluster);
  const auto fits_on = [&](int ranks) {
    cluster.ranks = ranks;
    return ranks >= least && fits(request, cluster);
  };
  // Doubling soon shows whether any number will do. But more ranks do not always need less, since a prime
  // number allows only slabs, so all smaller sizes are then tried in turn.
  int enough = 1;
  while (!fits_on(enough)) {
    const int most = kMostRanks / cluster.ranks_per_node * cluster.ranks_per_node;
    if (enough >= most) return std::nullopt;
    enough = std::min(2 * enough, enough < cluster.ranks_per_node ? cluster.ranks_per_node : most);
  }
  for (int ranks = 1; ranks < enough; ranks = next_size(ranks, cluster.ranks_per_node)) {
    if (fits_on(ranks)) return ranks;
  }
  return enough;
}

std::string where_it_fits(const Request& request, Residence residence, const Cluster& cluster) {
  Request streamed = with_own_choices(request);
  streamed.terms.residence = Residence::host;
  streamed.terms.mode.reset();
  const std::optional<int> ranks = fewest_ranks(residence == Residence::host ? streamed : request, cluster);
  // Fewer ranks, or as many, fit only with another grid, other boxes or a workspace of the plan's own.
  const std::string more =
      !ranks ? fmt::format(" It fits on no number of such ranks up to {}", kMostRanks)
             : fmt::format(" It fits on {}{}", counted(*ranks, "rank"),
                           *ranks <= cluster.ranks ? " with the planner's own choices" : "");
  if (residence == Residence::host || !fits(streamed, cluster)) return more + '.';
  return fmt::format("{}, {} on {} with the arrays in host memory.", more, ranks ? "or" : "but",
                     cluster.ranks == 1 ? "this one" : fmt::format("these {}", cluster.ranks));
}

}  // namespace weft
