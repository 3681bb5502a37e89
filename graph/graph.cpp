#include "graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "graph/budget.hpp"

namespace weft {

std::vector<std::span<const Task>> CallGraph::stretches() const {
  std::vector<std::span<const Task>> all;
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto end =
        std::find_if(first, tasks.end(), [&](const Task& task) { return task.phase != first->phase; });
    all.emplace_back(std::exchange(first, end), end);
  }
  return all;
}

std::size_t Graph::piece_count(const BoxCopies& boxes) const {
  const auto* segments = std::get_if<SegmentCopies>(&boxes.what);
  if (segments == nullptr) return std::get<std::vector<BoxPiece>>(boxes.what).size();
  const Exchange& exchange = exchanges[segments->exchange];
  return (segments->are_sent ? exchange.sends : exchange.receives).size();
}

std::vector<BoxPiece> Graph::pieces_of(const BoxCopies& boxes) const {
  const auto* segments = std::get_if<SegmentCopies>(&boxes.what);
  if (segments == nullptr) return std::get<std::vector<BoxPiece>>(boxes.what);
  const auto& [exchange, are_sent, holders] = *segments;
  std::vector<BoxPiece> pieces;
  for (const Segment& segment : are_sent ? exchanges[exchange].sends : exchanges[exchange].receives) {
    const BoxPiece packing{holders[pieces.size() % holders.size()], {segment.box, segment.range.offset}};
    pieces.push_back(are_sent ? packing : packing.flipped());
  }
  return pieces;
}

std::optional<std::size_t> Graph::stored_by(const BoxCopies& boxes) const {
  const auto* segments = std::get_if<SegmentCopies>(&boxes.what);
  if (segments == nullptr || !segments->are_sent || !exchanges[segments->exchange].stores_into_peers())
    return {};
  return segments->exchange;
}

bool Graph::touches(const Task& task, BufferId buffer) const {
  if (const auto* launch = std::get_if<Launch>(&task.action)) {
    return std::ranges::any_of(resources.run_with(launch->pass), [&](const PassStep& step) {
      return step.placed.from == buffer || step.placed.to == buffer;
    });
  }
  return task.from.buffer == buffer || task.to.buffer == buffer;
}

std::vector<PlacedExchange> exchanges_of(const CallGraph& call) {
  std::vector<PlacedExchange> found;
  for (const Task& task : call.tasks) {
    const auto* send = std::get_if<Send>(&task.action);
    if (send != nullptr && send->chunk == 0)
      found.push_back({send->exchange, task.from.buffer, task.to.buffer});
  }
  return found;
}

std::set<std::size_t> stored_by_passes(const Graph& graph) {
  std::set<std::size_t> exchanges;
  for (const CallGraph& call : graph.calls) {
    for (const Task& task : call.tasks) {
      const auto* launch = std::get_if<Launch>(&task.action);
      if (launch != nullptr && launch->exchange) exchanges.insert(*launch->exchange);
    }
  }
  return exchanges;
}

std::string describe(const Graph& graph, std::string_view setting) {
  std::string text = fmt::format("{}, {}, {} mode\n{}", graph.title, name_of(graph.signature.placement),
                                 name_of(graph.mode), setting);
  for (const CallGraph& call : graph.calls) {
    if (!call.phases.empty()) text += fmt::format("{}:\n", call.name);
    for (const Phase& phase : call.phases) text += fmt::format("  {}\n", phase.name);
  }
  return text +
         fmt::format("memory: {}\nhost memory: {}\n", describe(graph.memory), describe_host(graph.memory));
}

}  // namespace weft
