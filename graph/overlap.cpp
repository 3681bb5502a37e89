#include "graph/overlap.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "graph/accesses.hpp"

namespace weft {
namespace {

// For each task, earlier ones that must stay before it.
using Prerequisites = std::vector<std::vector<std::size_t>>;

Prerequisites needs_by_memory(const Graph& graph, const std::vector<Task>& tasks) {
  const std::vector<std::vector<Access>> accesses = accesses_of(graph, tasks);
  Prerequisites needs;
  for (const std::vector<Access>& mine : accesses) {
    std::vector<std::size_t>& earlier = needs.emplace_back();
    for (std::size_t other = 0; other + 1 < needs.size(); ++other) {
      if (std::ranges::find_first_of(mine, accesses[other], conflict) != mine.end()) earlier.push_back(other);
    }
  }
  return needs;
}

// An exchange that is no transpose in chunks may join the pairs of either link.
std::vector<bool> links_of(const Exchange& exchange) {
  if (!exchange.needs_messages) return {};
  return exchange.chunks.row_axis() ? std::vector{exchange.stays_within_nodes} : std::vector{false, true};
}

// Ranks have different buffers, and so come to different orders. These rules keep them from waiting for each
// other: chunks go in order, no rank waits in an exchange before it has sent all of the earlier ones, and the
// messages of two exchanges never mix on one link.
void add_needs_of_protocol(const Graph& graph, const std::vector<Task>& tasks, Prerequisites& needs) {
  std::optional<std::size_t> last_send;
  std::optional<std::size_t> last_receive;
  std::optional<std::size_t> first_send;
  // By Exchange::stays_within_nodes.
  std::map<bool, std::optional<std::size_t>> last_message;
  std::optional<std::size_t> last_copy;
  std::optional<std::size_t> last_earlier_send;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const auto need = [&](std::optional<std::size_t> task) {
      if (task) needs[i].push_back(*task);
    };
    if (std::holds_alternative<AwaitClearToSend>(tasks[i].action)) {
      need(last_send);
      // Copies raise their flags from another stream, and a later exchange's flag must not overtake those.
      need(last_copy);
    } else if (const auto* send = std::get_if<Send>(&tasks[i].action)) {
      const Exchange& exchange = graph.exchanges[send->exchange];
      if (send->chunk == 0) last_earlier_send = last_send;
      // A fetch waits for the peers, as they would for a clear-to-send.
      if (send->chunk == 0 && exchange.is_fetched) {
        need(last_send);
        need(last_copy);
      }
      need(send->chunk == 0 ? std::exchange(first_send, i) : last_send);
      if (send->chunk + 1 == exchange.chunks.count) need(last_earlier_send);
      for (const bool link : links_of(exchange)) need(last_message[link]);
      last_send = i;
    } else if (const auto* receive = std::get_if<Receive>(&tasks[i].action)) {
      const Exchange& exchange = graph.exchanges[receive->exchange];
      need(receive->chunk == 0 ? last_earlier_send : last_receive);
      // An exchange's sends come just before its receives.
      need(i - exchange.chunks.count);
      for (const bool link : links_of(exchange)) last_message[link] = i;
      if (exchange.copies_between_peers()) last_copy = i;
      last_receive = i;
    }
  }
}

// Where nothing comes between two chunks of a pass, one launch does both.
void append(std::vector<Task>& tasks, const Task& task) {
  const auto* launch = std::get_if<Launch>(&task.action);
  auto* before = tasks.empty() ? nullptr : std::get_if<Launch>(&tasks.back().action);
  if (launch != nullptr && before != nullptr && before->pass == launch->pass && before->lines &&
      launch->lines && before->lines->end() == launch->lines->first) {
    before->lines->count += launch->lines->count;
  } else {
    tasks.push_back(task);
  }
}

// Chunks that cross a link leave as soon as they can, after only the tasks that they need. Before the stream
// waits for one to arrive, it gets all the work that is ready.
class Order {
 public:
  Order(const Graph& graph, const std::vector<Task>& tasks, Prerequisites needs)
      : graph_(graph), tasks_(tasks), needs_(std::move(needs)), is_placed_(tasks.size()) {
    for (std::vector<std::size_t>& earlier : needs_) std::ranges::sort(earlier);
  }

  std::vector<Task> take() {
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      if (crosses_link<Send>(task)) place(task);
    }
    for (std::size_t task = 0; task < tasks_.size(); ++task) place(task);
    return std::move(placed_);
  }

 private:
  template <class Action>
  [[nodiscard]] bool crosses_link(std::size_t task) const {
    const auto* action = std::get_if<Action>(&tasks_[task].action);
    return action != nullptr && !graph_.exchanges[action->exchange].stores;
  }

  void place(std::size_t task) {
    if (is_placed_[task]) return;
    for (const std::size_t earlier : needs_[task]) place(earlier);
    if (crosses_link<Receive>(task)) place_what_is_ready();
    if (is_placed_[task]) return;
    is_placed_[task] = true;
    append(placed_, tasks_[task]);
  }

  void place_what_is_ready() {
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      const bool is_ready =
          std::ranges::all_of(needs_[task], [&](std::size_t earlier) { return is_placed_[earlier]; });
      if (is_ready && !crosses_link<Receive>(task)) place(task);
    }
  }

  const Graph& graph_;
  const std::vector<Task>& tasks_;
  Prerequisites needs_;
  std::vector<bool> is_placed_;
  std::vector<Task> placed_;
};

void mark_free_receive_buffers(const Graph& graph, std::vector<Task>& tasks) {
  for (auto first = tasks.begin(); first != tasks.end(); ++first) {
    auto* const send = std::get_if<Send>(&first->action);
    if (send == nullptr || send->chunk > 0) continue;
    int left = graph.exchanges[send->exchange].chunks.count;
    for (auto task = first; left > 0; ++task) {
      const auto* later = std::get_if<Send>(&task->action);
      if (later != nullptr && later->exchange == send->exchange) {
        --left;
      } else if (graph.touches(*task, first->to.buffer)) {
        break;
      }
    }
    send->frees_all = left == 0;
  }
}

// For the report: the passes of which some chunk is queued while a chunk of an exchange is under way.
void name_overlaps(CallGraph& call) {
  std::set<std::size_t> overlapping;
  int under_way = 0;
  for (const Task& task : call.tasks) {
    if (std::holds_alternative<Send>(task.action)) ++under_way;
    if (std::holds_alternative<Receive>(task.action)) --under_way;
    if (std::holds_alternative<Launch>(task.action) && under_way > 0) overlapping.insert(task.phase);
  }
  for (const std::size_t phase : overlapping) call.phases[phase].name += ", during an exchange";
}

}  // namespace

void overlap(const Graph& graph, CallGraph& call) {
  const auto has_chunks = [&](const PlacedExchange& placed) {
    return graph.exchanges[placed.exchange].chunks.count > 1;
  };
  if (std::ranges::none_of(exchanges_of(call), has_chunks)) return;
  const std::vector<Task> tasks = std::exchange(call.tasks, {});
  Prerequisites needs = needs_by_memory(graph, tasks);
  add_needs_of_protocol(graph, tasks, needs);

  call.tasks = Order(graph, tasks, std::move(needs)).take();
  mark_free_receive_buffers(graph, call.tasks);
  name_overlaps(call);
}

}  // namespace weft
