#include "dist/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/element.hpp"
#include "core/text.hpp"
#include "dist/cost.hpp"
#include "dist/wire_bits.hpp"
#include "dist/workload.hpp"
#include "graph/lower.hpp"
#include "transpose/peer_group.hpp"

namespace weft {
namespace {

// Of the many orders of axes on one grid, a slower one matters only if it may need less memory. The order
// that the grid has when the caller names it is kept too, so that leaving the grid open never loses a way to
// fit. Stores into peers may need less than copies.
std::vector<Decomposition> worth_trying(const Problem& problem, const std::vector<Decomposition>& ranked) {
  const auto sizes_of = [&](const Decomposition& each) {
    return std::array{input_box(problem, each, 0).size(), output_box(problem, each, 0).size(),
                      largest_share(problem, each), std::ssize(each.stages)};
  };
  std::vector<Decomposition> kept;
  for (const Decomposition& slower : ranked) {
    const auto makes_it_needless = [&](const Decomposition& faster) {
      return faster.grid == slower.grid && (faster.is_conventional || !slower.is_conventional) &&
             (!faster.copies_between_peers || slower.copies_between_peers) &&
             std::ranges::equal(sizes_of(faster), sizes_of(slower), std::less_equal<>());
    };
    if (std::ranges::none_of(kept, makes_it_needless)) kept.push_back(slower);
  }
  return kept;
}

std::vector<Decomposition> decompositions_for(const Request& request, const Topology& topology,
                                              const Machine& machine) {
  if (request.problem.is_redistribution) return {Decomposition{}};
  const std::vector<Decomposition> ranked =
      rank_decompositions(request.problem, topology, request.grid, machine);
  for (const Decomposition& each : ranked) {
    if (!request.decomposition.empty() && describe(each) == request.decomposition) return {each};
  }
  return worth_trying(request.problem, ranked);
}

// No pass packs, unpacks or drops modes in place, so those need a buffer more to overlap an exchange. Any
// other fast plan keeps to one share.
bool may_spend_on_overlap(const Request& request, const Topology& topology, const Candidate& candidate) {
  if (candidate.mode == Mode::lean) return topology.has_messages();
  const Problem& problem = request.problem;
  return candidate.keeps_overflow && candidate.divisor == 1 &&
         (problem.tolerance || !problem.transform.modes.empty());
}

void add_transport_memory(Graph& graph, const Topology& topology, int rank) {
  MemoryUse& use = graph.memory;
  const Index neighbours = topology.peer_group_size(rank);
  if (neighbours > 1) use.tables += PeerGroup::flag_bytes(neighbours);
  if (graph.mode == Mode::streamed || !topology.has_messages()) return;
  if (topology.message_transport == Transport::mpi)
    use.pinned_host += staged_pinned_bytes(graph.exchanges, topology.node_of, rank);
  if (std::ranges::none_of(graph.exchanges, &Exchange::needs_messages)) return;
  use.reserve += topology.reserve();
  if (traits_of(topology.message_transport).warms_up) use.tables += warm_up_bytes(topology.ranks());
}

}  // namespace

// The host is so much slower than the device's links that it is the last resort: first for the exchanges,
// which then need no memory for NCCL or peers, and then for the arrays.
Chooser::Chooser(const Request& request, Topology topology, const Limits& limits, int rank,
                 const Machine& machine)
    : request_(request),
      best_(std::move(topology)),
      staged_(best_.staged()),
      limits_(limits),
      machine_(machine),
      decompositions_(decompositions_for(request, best_, machine)) {
  add_candidates(Residence::device, false, rank);
  if (!request.transport && !best_.is_staged()) add_candidates(Residence::device, true, rank);
  add_candidates(Residence::host, !best_.is_staged(), rank);
}

void Chooser::add_candidates(Residence residence, bool is_staged, int rank) {
  std::vector<Candidate> modes = candidates_for(request_.terms);
  std::erase_if(modes, [&](const Candidate& each) { return each.residence() != residence; });
  if (modes.empty()) return;
  for (Candidate& each : modes) each.seconds = added_seconds(request_.problem, best_.ranks(), each, machine_);
  const auto first = std::ssize(candidates_);
  for (std::size_t i = 0; i < decompositions_.size(); ++i) {
    const Outline known = outline(decompositions_[i], is_staged ? staged_ : best_, rank);
    for (Candidate candidate : modes) {
      candidate.decomposition = i;
      candidate.is_staged = is_staged;
      candidate.seconds += decompositions_[i].seconds;
      const auto add = [&](Placement placement) {
        candidate.placement = placement;
        candidate.least = least_needs(candidate, known);
        if (may_spend_on_overlap(request_, topology(candidate), candidate))
          candidates_.emplace_back(candidate).spends_on_overlap = true;
        candidates_.push_back(candidate);
      };
      if (candidate.mode == Mode::fast) std::ranges::for_each(request_.preferred_placements, add);
      add(request_.problem.placement);
    }
  }
  std::ranges::stable_sort(std::span(candidates_).subspan(first), {}, &Candidate::seconds);
}

Outline Chooser::outline(const Decomposition& decomposition, const Topology& topology, int rank) const {
  const Problem& problem = request_.problem;
  const Signature signature = signature_of(problem, decomposition, rank);
  const Index peer_group_size = topology.peer_group_size(rank);
  Outline known{.input = signature.input.bytes(),
                .output = signature.output.bytes(),
                .reserve = driver_reserve(limits_)};
  const WireFormat narrowest{wire_bits(problem, decomposition)};
  for (std::size_t stage = 1; stage < decomposition.stages.size(); ++stage) {
    const Shape shape = shape_after(problem, decomposition, stage - 1);
    const auto [group, joined, cut] = decomposition.axis_swap(stage - 1, stage, rank);
    const Bytes element_bytes = narrowest.slot_bytes(output_element(problem.transform));
    const Bytes leaving = decomposition.box(shape, stage - 1, rank).size() * element_bytes;
    const Bytes arriving = decomposition.box(shape, stage, rank).size() * element_bytes;
    const Bytes smaller = std::min(leaving, arriving);
    known.smallest_box = stage == 1 ? smaller : std::min(known.smallest_box, smaller);
    // No message carries the segments of the rank's own peer group.
    const Index direct = std::min(shape[cut], peer_group_size * ceil_div(shape[cut], group.size));
    known.exchanged =
        std::max(known.exchanged.value_or(0), arriving + leaving / shape[cut] * (shape[cut] - direct));
    if (spans_peer_groups(group, topology.peer_group_of))
      known.reserve = driver_reserve(limits_) + topology.reserve();
  }
  return known;
}

Graph Chooser::lower(const Candidate& candidate, int rank) const {
  Problem problem = request_.problem;
  problem.placement = candidate.placement;
  Limits limits = limits_;
  // The number of rounds depends on this limit, and must be the same on all ranks.
  limits.least_chunk = best_.least_chunk;
  Graph graph = weft::lower(
      workload_of(problem, decomposition(candidate), topology(candidate), rank, limits, candidate.mode),
      limits, candidate);
  add_transport_memory(graph, topology(candidate), rank);
  return graph;
}

std::string Chooser::refusal(const Judge& judge,
                             const std::function<std::string(const Candidate&)>& word) const {
  const auto streamed = std::ranges::find(candidates_, Mode::streamed, &Candidate::mode);
  std::string text;
  for (const auto& part :
       {std::span(candidates_.begin(), streamed), std::span(streamed, candidates_.end())}) {
    if (!part.empty())
      text += (text.empty() ? "" : "\nNor can it be streamed. ") + word(nearest_to_fitting(part, judge));
  }
  return text;
}

std::string refusal_text(const std::string& title, int ranks, const std::string& shortage) {
  return fmt::format("A {} on {} {}.", title, counted(ranks, "rank"), shortage);
}

}  // namespace weft
