#include "dist/transform_job.hpp"

#include <algorithm>

#include "device/device_state.hpp"
#include "dist/cost.hpp"
#include "dist/estimate.hpp"

namespace weft {

detail::JobHandle start_transform(const Device& device, const Communicator& world, const Problem& problem,
                                  const Options& options, const Choice& choice) {
  const auto plan = [&](const Topology& topology, int rank, const Limits& limits,
                        const Candidate& candidate) {
    const std::vector<Decomposition> ranked = rank_decompositions(problem, topology, options.grid);
    const auto chosen = std::ranges::find(ranked, choice.decomposition,
                                          [](const Decomposition& each) { return describe(each); });
    return make_schedule(problem, chosen != ranked.end() ? *chosen : ranked.front(), topology, rank, limits,
                         candidate);
  };
  const auto advise = [&](const Topology& topology, const Budget& budget, const MemoryUse& use) {
    return where_it_fits(problem.transform, options,
                         {.ranks = topology.ranks(),
                          .ranks_per_node = static_cast<int>(std::ranges::count(topology.node_of, 0)),
                          .limits = limits_of(device),
                          .peer_within_nodes = topology.has_peer_groups(),
                          .message_transport = topology.message_transport,
                          .device_memory = budget.device_bytes(use),
                          .host_memory = budget.host_bytes(use)});
  };
  return detail::Job::start(device, world, {terms_of(options), choice.transport, plan, advise});
}

}  // namespace weft
