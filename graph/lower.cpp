#include "graph/lower.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/element.hpp"
#include "device/box_copy.hpp"
#include "graph/clearances.hpp"
#include "graph/rounds.hpp"

namespace weft {
namespace {

// A stage's last pass fills the segments. Where it can, it runs chunk by chunk, and each chunk leaves while
// the next is computed. Returns how many chunks have left.
int add_producer(GraphBuilder& builder, std::size_t pass, const PlacedExchange& placed, const Stage& stage,
                 const Reshape& reshape) {
  const PassStep& step = builder.graph().resources.passes[pass];
  const Exchange& exchange = reshape.exchange;
  const auto stored = exchange.stores ? std::optional(placed.exchange) : std::nullopt;
  builder.begin_pass(pass);
  if (stored) builder.add(Task{AwaitClearToSend{*stored}});
  // A copy that the buffer plan has added may run through the axes in another order than the chunks do.
  const int slowest = slowest_batch_axis(step.placed.pass);
  if (reshape.chunk_axis != slowest || (stage.receives_early && step.placed.from == placed.receive)) {
    builder.add_launch({pass, {}, stored});
    return 0;
  }
  const Index extent = reshape.before.shape[slowest];
  const Partition rows{extent, exchange.chunks};
  const Index lines = step.plan.lines.count() / extent;
  for (int chunk = 0; chunk < exchange.chunks; ++chunk) {
    builder.add_launch({pass, Interval{rows.start(chunk) * lines, rows.size(chunk) * lines}, stored});
    builder.add_send(placed, chunk);
  }
  return exchange.chunks;
}

// A stage's passes, and the exchange after them.
PlacedExchange add_stage(GraphBuilder& builder, const Stage& stage, const PlacedStage& buffers,
                         const Reshape& reshape, BufferId receive) {
  Resources& resources = builder.graph().resources;
  const std::span all(buffers.passes);
  const bool produces = !stage.packs && !all.empty() && reshape.before.size() > 0;
  // A pass that may run chunk by chunk is fused with no other.
  const bool runs_alone = produces && reshape.chunk_axis;
  std::vector<std::size_t> passes =
      resources.add_passes(all.first(all.size() - (runs_alone ? 1 : 0)), builder.limits());
  if (runs_alone) passes.push_back(resources.add_pass(all.back(), builder.limits()));
  builder.add_passes(std::span(passes).first(passes.size() - (produces ? 1 : 0)));

  const Exchange& exchange = reshape.exchange;
  const PlacedExchange placed = builder.add_exchange(exchange, buffers.end, receive);
  const int sent = produces ? add_producer(builder, passes.back(), placed, stage, reshape) : 0;
  if (stage.packs) {
    builder.begin({"copy into segments", 2 * total_bytes(exchange.sends)});
    builder.add_pack(placed, buffers.before_packing, std::array{Holder{reshape.before}});
  }
  const bool has_chunks =
      exchange.chunks > 1 && std::ranges::any_of(exchange.sends, [&](const Segment& segment) {
        return !segment.is_direct && segment.peer != exchange.rank;
      });
  builder.begin_exchange(
      {&exchange, 1},
      has_chunks ? fmt::format(" in {} chunks{}", exchange.chunks, sent > 0 ? " during the pass" : "") : "");
  // A rank with nothing to store still takes part, since the peers wait for its clear-to-send.
  if (exchange.stores && !produces && !stage.packs) builder.add(Task{AwaitClearToSend{placed.exchange}});
  builder.finish_exchange(placed, sent);
  return placed;
}

// A call of the fast mode, in which each pass and each exchange takes the whole box.
void add_whole_boxes(GraphBuilder& builder, const Pipeline& pipeline, const ArrayConstraints& constraints,
                     Bytes most_on_device) {
  Resources& resources = builder.graph().resources;
  BufferPlan buffer_plan = plan_buffers(pipeline.stages, constraints);
  buffer_plan.overflow.settle(buffer_plan.workspace[0], most_on_device);
  resources.make_room_for(buffer_plan.workspace);
  resources.overflows.at(index_of(builder.direction())) = buffer_plan.overflow;
  for (std::size_t i = 0; i < pipeline.reshapes.size(); ++i) {
    const Reshape& reshape = pipeline.reshapes[i];
    const PlacedStage& next = buffer_plan.stages[i + 1];
    const PlacedExchange placed =
        add_stage(builder, pipeline.stages[i], buffer_plan.stages[i], reshape, next.start);
    if (!pipeline.stages[i + 1].unpacks) continue;
    builder.begin({"copy out of segments", 2 * total_bytes(reshape.exchange.receives)});
    builder.add_unpack(placed, next.after_unpacking, std::array{Holder{reshape.after}});
  }
  builder.add_passes(resources.add_passes(buffer_plan.stages.back().passes, builder.limits()));
}

// The last two arguments are those of ArrayConstraints.
Graph with_tasks(const Workload& workload, const Limits& limits, const Candidate& candidate,
                 bool may_overflow, Bytes most_workspace) {
  Graph graph{workload.title, candidate.mode, workload.signature, workload.input_box, workload.output_box};
  graph.resources.precision = real_of(workload.signature.input.form.element);
  graph.resources.residence = graph.signature.residence = candidate.residence();
  if (candidate.mode == Mode::lean && is_complex(widest_element(workload.pipelines.front())))
    graph.signature.needs_complex_alignment = true;
  for (std::size_t i = 0; i < workload.pipelines.size(); ++i) {
    graph.calls.at(i).name = workload.calls.at(i);
    GraphBuilder builder(graph, kDirections.at(i), candidate.adapt(limits, workload.share));
    if (candidate.mode != Mode::fast) {
      add_rounds(builder, workload.pipelines[i], candidate, workload.share);
      continue;
    }
    ArrayConstraints constraints = graph.signature.constraints(builder.direction());
    constraints.may_overflow = may_overflow;
    constraints.most_workspace = most_workspace;
    add_whole_boxes(builder, workload.pipelines[i], constraints,
                    candidate.keeps_overflow ? kUnlimited : workload.most_workspace);
  }
  return graph;
}

// The calls share their buffers. So an overflow buffer in one saves nothing if the other takes a second
// workspace, and two that are each within the bound may be past it together.
Graph with_least_workspace(const Workload& workload, const Limits& limits, const Candidate& candidate) {
  Graph graph = with_tasks(workload, limits, candidate, workload.may_overflow, workload.most_workspace);
  if (graph.mode != Mode::fast || graph.resources.workspace[1] == 0) return graph;
  if (std::ranges::any_of(graph.resources.overflows, &Overflow::bytes))
    graph = with_tasks(workload, limits, candidate, false, workload.most_workspace);
  const auto [first, second] = graph.resources.workspace;
  if (first + second <= workload.most_workspace) return graph;
  return with_tasks(workload, limits, candidate, workload.may_overflow, 0);
}

// Of the copy kernels, and of the passes that store into peers.
Bytes table_bytes(const Graph& graph) {
  if (graph.mode == Mode::streamed) return 0;
  Bytes bytes = 0;
  for (const BoxCopies& copies : graph.copies) bytes += box_copy_table_bytes(graph.piece_count(copies));
  for (const std::size_t exchange : stored_by_passes(graph))
    bytes += graph.exchanges[exchange].group.size * Bytes{sizeof(Bytes)};
  return bytes;
}

}  // namespace

Graph lower(const Workload& workload, const Limits& limits, const Candidate& candidate) {
  Graph graph = with_least_workspace(workload, limits, candidate);
  add_clearances(graph, candidate.shares_workspace);
  MemoryUse& use = graph.memory = graph.resources.memory(limits);
  (graph.mode == Mode::streamed ? use.host_arrays : use.arrays) = graph.signature.array_bytes();
  use.arrays += workload.multiplier_bytes;
  use.tables += table_bytes(graph);
  return graph;
}

}  // namespace weft
