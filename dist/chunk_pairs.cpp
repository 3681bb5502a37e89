#include "dist/chunk_pairs.hpp"

#include <algorithm>

namespace weft {
namespace {

bool may_pair(const Exchange& first, const Exchange& second) {
  const auto is_transpose = [](const Exchange& each) {
    return each.needs_messages && each.chunks.row_axis();
  };
  return is_transpose(first) && is_transpose(second) && first.stays_within_nodes != second.stays_within_nodes;
}

// For each chunk of the second exchange, the chunks of the first that this rank awaits before it sends that.
std::vector<Index> awaited_before(const Graph& graph, const CallGraph& call, std::size_t first,
                                  std::size_t second) {
  // A rank that waits for peers could hold up the chunk that they wait for, so it pairs none.
  const bool has_peers =
      graph.exchanges[first].has_direct_segments || graph.exchanges[second].has_direct_segments;
  Index received = has_peers ? kMostChunks : 0;
  std::vector<Index> awaited;
  for (const Task& task : call.tasks) {
    const auto* receive = std::get_if<Receive>(&task.action);
    const auto* send = std::get_if<Send>(&task.action);
    if (receive != nullptr && receive->exchange == first) ++received;
    if (send != nullptr && send->exchange == second) awaited.push_back(received);
  }
  return awaited;
}

}  // namespace

void pair_chunks(Graph& graph, const std::function<void(std::span<Index>)>& maximize) {
  for (const CallGraph& call : graph.calls) {
    const std::vector<PlacedExchange> placed = exchanges_of(call);
    for (std::size_t i = 0; i + 1 < placed.size(); ++i) {
      Exchange& first = graph.exchanges[placed[i].exchange];
      if (!may_pair(first, graph.exchanges[placed[i + 1].exchange])) continue;
      std::vector<Index> awaited = awaited_before(graph, call, placed[i].exchange, placed[i + 1].exchange);
      maximize(awaited);
      Index partner = 0;
      for (const Index count : awaited) {
        // One more chunk travels in between, while the passes work on the last one that was awaited.
        partner = std::max(partner, count) + 1;
        if (partner < first.chunks.count) first.paired_chunks.set(partner);
      }
      // An exchange belongs to one pair at most.
      ++i;
    }
  }
}

}  // namespace weft
