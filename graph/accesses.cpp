#include "graph/accesses.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/overloaded.hpp"

namespace weft {
namespace {

bool meet(Interval a, Interval b) { return std::max(a.first, b.first) < std::min(a.end(), b.end()); }

std::optional<Interval> bytes_of_rows(Interval rows, Bytes pitch) {
  return pitch > 0 ? std::optional(Interval{rows.first * pitch, rows.count * pitch}) : std::nullopt;
}

// Narrows an access to one end of a chunk. The passes at that end advance along `axis`.
void narrow(Access& access, const ChunkPlan& chunks, int chunk, const std::vector<Segment>& segments,
            std::optional<int> axis) {
  if (segments.empty() || !chunks.row_axis()) return;
  access.axis = axis;
  if (axis) access.part = chunks.part(segments.front().box.shape, *axis, chunk);
  // Segments may differ in their number of rows.
  Index first = std::numeric_limits<Index>::max();
  Index end = 0;
  for (const Segment& segment : segments) {
    const Interval rows = chunks.part(segment.box.shape, *chunks.row_axis(), chunk);
    first = std::min(first, rows.first);
    end = std::max(end, rows.end());
  }
  access.bytes = bytes_of_rows({first, end - first}, segments.front().pitch);
}

class AccessFinder {
 public:
  explicit AccessFinder(const Graph& graph) : graph_(graph) {}

  std::vector<Access> operator()(const Task& task) {
    const auto of_exchange = [&](const auto& action) {
      return of_chunk(task, action.exchange, action.chunk);
    };
    const auto of_whole_buffers = [&] {
      return std::vector<Access>{{task.from.buffer, false, arrays_[task.from.buffer]},
                                 {task.to.buffer, true, ++arrays_[task.to.buffer]}};
    };
    return std::visit(Overloaded{[&](const Launch& launch) { return of_launch(launch); },
                                 [&](const Copy&) { return of_whole_buffers(); },
                                 [&](const GriddingKernels&) { return of_whole_buffers(); },
                                 [&](const AwaitClearToSend&) {
                                   // From here on, peers write anywhere in the receive buffer.
                                   return std::vector<Access>{{task.to.buffer, true, -1}};
                                 },
                                 [](const ClearToSend&) { return std::vector<Access>{}; },
                                 [](const Evaluate&) { return std::vector<Access>{}; }, of_exchange},
                      task.action);
  }

 private:
  std::vector<Access> of_launch(const Launch& launch) {
    const bool is_new = std::exchange(last_pass_, launch.pass) != launch.pass;
    std::vector<Access> accesses;
    for (const PassStep& step : graph_.resources.run_with(launch.pass)) {
      const auto& [pass, from, to] = step.placed;
      if (is_new && from != to) ++arrays_[to];
      Access load{from, false, arrays_[from]};
      Access store{to, true, arrays_[to]};
      if (launch.lines) {
        load.axis = store.axis = step.plan.lines.slowest_axis;
        load.part = store.part = step.part_of(*launch.lines);
        load.bytes = bytes_of_rows(load.part, slowest_pitch(pass.source, pass.load, *load.axis));
        store.bytes = bytes_of_rows(store.part, slowest_pitch(pass.target, pass.store, *store.axis));
      }
      accesses.insert(accesses.end(), {load, store});
    }
    return accesses;
  }

  // A chunk is under way from its Send to its Receive, so both tasks touch both of its ends.
  std::vector<Access> of_chunk(const Task& task, std::size_t position, int chunk) {
    const Exchange& exchange = graph_.exchanges[position];
    const ChunkPlan& chunks = exchange.chunks;
    if (std::exchange(last_exchange_, position) != position && !exchange.stores) ++arrays_[task.to.buffer];
    Access sent{task.from.buffer, false, arrays_[task.from.buffer]};
    Access received{task.to.buffer, true, arrays_[task.to.buffer]};
    narrow(sent, chunks, chunk, exchange.sends, chunks.sender_axis);
    narrow(received, chunks, chunk, exchange.receives, chunks.receiver_axis);
    return {sent, received};
  }

  const Graph& graph_;
  std::map<BufferId, int> arrays_;
  std::optional<std::size_t> last_pass_;
  std::optional<std::size_t> last_exchange_;
};

}  // namespace

bool conflict(const Access& a, const Access& b) {
  if (a.buffer != b.buffer || !(a.writes || b.writes)) return false;
  if (a.array == b.array) return !a.axis || a.axis != b.axis || meet(a.part, b.part);
  return !a.bytes || !b.bytes || meet(*a.bytes, *b.bytes);
}

std::vector<std::vector<Access>> accesses_of(const Graph& graph, const std::vector<Task>& tasks) {
  AccessFinder finder(graph);
  std::vector<std::vector<Access>> accesses;
  accesses.reserve(tasks.size());
  for (const Task& task : tasks) accesses.push_back(finder(task));
  return accesses;
}

}  // namespace weft
