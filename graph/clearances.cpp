#include "graph/clearances.hpp"

#include <algorithm>
#include <ranges>

namespace weft {
namespace {

struct Clearance {
  int number;
  /// After so many tasks, the exchange's receive buffer is free, and so are those of all earlier exchanges.
  std::size_t tasks_before;
};

std::vector<Clearance> clearances_of(const Graph& graph, const CallGraph& call) {
  const std::vector<PlacedExchange> exchanges = exchanges_of(call);
  std::vector<Clearance> clearances;
  std::size_t free_from = 0;
  for (std::size_t i = 0; i < call.tasks.size(); ++i) {
    const auto* await = std::get_if<AwaitClearToSend>(&call.tasks[i].action);
    if (await == nullptr) continue;
    const int number = graph.exchanges[await->exchange].number;
    for (std::size_t before = free_from; before < i; ++before) {
      if (graph.touches(call.tasks[before], exchanges[number - 1].receive)) free_from = before + 1;
    }
    clearances.push_back({number, free_from});
  }
  return clearances;
}

}  // namespace

void add_clearances(Graph& graph, bool shares_workspace) {
  if (std::ranges::none_of(graph.exchanges, &Exchange::has_direct_segments)) return;
  graph.cleared_at_end = shares_workspace ? 0 : static_cast<int>(graph.exchanges.size());
  for (const CallGraph& call : graph.calls) {
    for (const auto [number, tasks_before] : clearances_of(graph, call)) {
      if (tasks_before > 0) graph.cleared_at_end = std::min(graph.cleared_at_end, number - 1);
    }
  }
  for (CallGraph& call : graph.calls) {
    const std::vector<Clearance> clearances = clearances_of(graph, call);
    for (const auto [number, tasks_before] : clearances | std::views::reverse) {
      if (number <= graph.cleared_at_end) break;
      const auto next = call.tasks.begin() + static_cast<std::ptrdiff_t>(tasks_before);
      call.tasks.insert(next, {.action = ClearToSend{number}, .phase = next->phase});
    }
  }
}

}  // namespace weft
