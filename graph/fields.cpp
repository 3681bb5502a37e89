#include "graph/fields.hpp"

#include <algorithm>

#include "graph/accesses.hpp"

namespace weft {
namespace {

// So many chunks keep the link busy while the next field's first chunk is computed.
constexpr int kLateChunks = 2;

// The numbers of tasks at a call's end that may wait for the next field's start, the largest first. They hold
// the last chunks' Receives, or only what follows those. No Send is among them, so all ranks keep their
// chunks in one order.
std::vector<std::size_t> late_counts_of(const Graph& graph, const std::vector<Task>& tasks) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 1; count <= tasks.size() && std::ssize(counts) <= kLateChunks; ++count) {
    const auto& action = tasks[tasks.size() - count].action;
    if (std::holds_alternative<Send>(action)) break;
    const auto* receive = std::get_if<Receive>(&action);
    if (receive == nullptr || graph.exchanges[receive->exchange].stores) continue;
    if (counts.empty()) counts.push_back(count - 1);
    counts.insert(counts.begin(), count);
  }
  return counts;
}

// Each field has arrays of its own, but they share the overflow buffer.
bool is_shared(const Access& access, const Overflow& overflow) {
  if (access.buffer == BufferId::source) return false;
  return access.buffer != BufferId::target ||
         (overflow.bytes > 0 && (!access.bytes || access.bytes->end() > overflow.room));
}

// The tasks up to the first Send, as far as they keep clear of the late ones.
std::size_t early_count_of(const std::vector<Task>& tasks, std::span<const std::vector<Access>> accesses,
                           std::size_t late, const Overflow& overflow) {
  const auto is_in_the_way = [&](Access early) {
    // It belongs to another array than any of the field before.
    early.array = -2;
    return is_shared(early, overflow) && std::ranges::any_of(accesses.last(late), [&](const auto& others) {
             return std::ranges::any_of(others, [&](const Access& other) {
               return is_shared(other, overflow) && conflict(early, other);
             });
           });
  };
  std::size_t early = 0;
  for (bool has_sent = false; !has_sent && early + late < tasks.size(); ++early) {
    const auto& action = tasks[early].action;
    has_sent = std::holds_alternative<Send>(action);
    if (!(has_sent || std::holds_alternative<Launch>(action)) ||
        std::ranges::any_of(accesses[early], is_in_the_way))
      break;
  }
  return early;
}

}  // namespace

void let_fields_follow(Graph& graph) {
  if (graph.mode != Mode::fast) return;
  for (const Direction direction : kDirections) {
    CallGraph& call = graph.calls.at(index_of(direction));
    const std::vector<std::size_t> late_counts = late_counts_of(graph, call.tasks);
    if (late_counts.empty()) continue;
    const std::vector<std::vector<Access>> accesses = accesses_of(graph, call.tasks);
    for (const std::size_t late : late_counts) {
      const std::size_t early =
          early_count_of(call.tasks, accesses, late, graph.resources.overflows.at(index_of(direction)));
      if (early <= call.early_tasks) continue;
      call.early_tasks = early;
      call.late_tasks = late;
    }
  }
}

}  // namespace weft
