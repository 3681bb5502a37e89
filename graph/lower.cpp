#include "graph/lower.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/element.hpp"
#include "device/box_copy.hpp"
#include "graph/clearances.hpp"
#include "graph/fields.hpp"
#include "graph/gridding.hpp"
#include "graph/halo_exchange.hpp"
#include "graph/overlap.hpp"
#include "graph/rounds.hpp"

namespace weft {
namespace {

// For each axis along which a stage can advance with the chunks around it, the indices at which they end.
using ChunkEnds = std::map<int, std::set<Index>>;

ChunkEnds chunk_ends(const Reshape* before, const Reshape* after) {
  ChunkEnds ends;
  const auto add = [&](const ChunkPlan& chunks, std::optional<int> axis, const Box& box) {
    for (int chunk = 0; axis && chunk < chunks.count; ++chunk)
      ends[*axis].insert(chunks.part(box.shape, *axis, chunk).end());
  };
  if (before != nullptr) add(before->exchange.chunks, before->exchange.chunks.receiver_axis, before->after);
  if (after != nullptr) add(after->exchange.chunks, after->exchange.chunks.sender_axis, after->before);
  return ends;
}

// A pass that can run chunk by chunk is fused with no other.
std::vector<std::size_t> plan_passes(GraphBuilder& builder, std::span<const PlacedPass> passes,
                                     const ChunkEnds& ends) {
  const auto has_chunks = [&](const PlacedPass& placed) {
    return !ends.empty() && placed.pass.source.bytes() > 0 &&
           ends.contains(lines_of(placed.pass).slowest_axis);
  };
  Resources& resources = builder.graph().resources;
  std::vector<std::size_t> positions;
  for (auto first = passes.begin(); first != passes.end();) {
    const auto next = std::find_if(first, passes.end(), has_chunks);
    std::ranges::copy(resources.add_passes({first, next}, builder.limits()), std::back_inserter(positions));
    if (next == passes.end()) break;
    positions.push_back(resources.add_pass(*next, builder.limits()));
    first = next + 1;
  }
  return positions;
}

// `stored` is the exchange whose segments the pass stores into peers.
void add_pass(GraphBuilder& builder, std::size_t pass, const ChunkEnds& ends,
              std::optional<PlacedExchange> stored = {}) {
  const PassStep& step = builder.graph().resources.passes[pass];
  const auto exchange = stored ? std::optional(stored->exchange) : std::nullopt;
  builder.begin_pass(pass);
  if (stored) builder.await_peers(*stored);
  const auto found = ends.find(step.plan.lines.slowest_axis);
  if (found == ends.end()) {
    builder.add_launch({pass, {}, exchange});
    return;
  }
  // Another pass of the stage may change the length of that axis.
  const Index length = step.placed.pass.source.shape[found->first];
  std::set<Index> own_ends = found->second;
  own_ends.insert(length);
  for (Index first = 0; first < length; first = *own_ends.upper_bound(first))
    builder.add_launch({pass, step.lines_at({first, *own_ends.upper_bound(first) - first}), exchange});
}

// A stage's passes, and the exchange after them.
PlacedExchange add_stage(GraphBuilder& builder, const Stage& stage, const PlacedStage& buffers,
                         const ChunkEnds& ends, const Reshape& reshape, BufferId receive) {
  const Exchange& exchange = reshape.exchange;
  const PlacedExchange placed = builder.add_exchange(exchange, buffers.end, receive);
  const std::vector<std::size_t> passes = plan_passes(builder, buffers.passes, ends);
  const bool pass_stores = exchange.stores && !stage.packs && !passes.empty();
  for (const std::size_t pass : passes)
    add_pass(builder, pass, ends,
             pass_stores && pass == passes.back() ? std::optional(placed) : std::nullopt);
  if (stage.packs) {
    builder.begin({"copy into segments",
                   reshape.before.size() * bytes_of(exchange.element) + total_bytes(exchange.sends)});
    builder.add_pack(placed, buffers.before_packing,
                     std::array{holder_of(reshape.before, stage.end, exchange.element)});
  }

  const int chunks = exchange.chunks.count;
  builder.begin_exchange({&exchange, 1}, chunks > 1 ? fmt::format(" in {} chunks", chunks) : "");
  // A rank with nothing to store still takes part, since the peers wait for its clear-to-send.
  if (exchange.stores && !pass_stores && !stage.packs) builder.await_peers(placed);
  builder.add_sends(placed);
  builder.add_receives(placed);
  return placed;
}

// A call of the fast mode, in which the buffers hold whole boxes.
void add_whole_boxes(GraphBuilder& builder, const Pipeline& pipeline, const ArrayConstraints& constraints,
                     Bytes most_on_device) {
  Graph& graph = builder.graph();
  BufferPlan buffer_plan = plan_buffers(pipeline.stages, constraints);
  buffer_plan.overflow.settle(buffer_plan.workspace[0], most_on_device);
  graph.resources.make_room_for(buffer_plan.workspace);
  graph.resources.overflows.at(index_of(builder.direction())) = buffer_plan.overflow;

  const Reshape* before = nullptr;
  for (std::size_t i = 0; i < pipeline.reshapes.size(); ++i) {
    const Reshape& reshape = pipeline.reshapes[i];
    const PlacedStage& next = buffer_plan.stages[i + 1];
    const PlacedExchange placed =
        add_stage(builder, pipeline.stages[i], buffer_plan.stages[i],
                  chunk_ends(std::exchange(before, &reshape), &reshape), reshape, next.start);
    if (!pipeline.stages[i + 1].unpacks) continue;
    builder.begin({"copy out of segments", total_bytes(reshape.exchange.receives) +
                                               reshape.after.size() * bytes_of(reshape.exchange.element)});
    builder.add_unpack(
        placed, next.after_unpacking,
        std::array{holder_of(reshape.after, pipeline.stages[i + 1].start, reshape.exchange.element)});
  }
  const ChunkEnds ends = chunk_ends(before, nullptr);
  for (const std::size_t pass : plan_passes(builder, buffer_plan.stages.back().passes, ends))
    add_pass(builder, pass, ends);
  overlap(graph, graph.calls.at(index_of(builder.direction())));
}

// As in ArrayConstraints.
struct WorkspaceRules {
  bool may_overflow;
  Bytes most;
  Bytes for_overlap = 0;
};

Graph with_tasks(const Workload& workload, const Limits& limits, const Candidate& candidate,
                 const WorkspaceRules& rules) {
  Graph graph{workload.title, candidate.mode, workload.signature, workload.input_box, workload.output_box};
  graph.resources.precision = real_of(workload.signature.input.form.element);
  graph.resources.residence = graph.signature.residence = candidate.residence();
  if (candidate.mode == Mode::lean && is_complex(widest_element(workload.pipelines.front())))
    graph.signature.needs_complex_alignment = true;

  for (std::size_t i = 0; i < workload.pipelines.size(); ++i) {
    graph.calls.at(i).name = workload.calls.at(i);
    GraphBuilder builder(graph, kDirections.at(i), candidate.adapt(limits, workload.share));
    const Pipeline& pipeline = workload.pipelines[i];
    const std::optional<HaloExchange>& halo = pipeline.halo;
    if (halo && pipeline.stages.empty()) {
      add_halo_exchange(builder, *halo, BufferId::target);
      continue;
    }
    if (candidate.mode != Mode::fast || pipeline.summing_rounds > 0) {
      add_rounds(builder, pipeline, candidate, workload.share);
      continue;
    }
    ArrayConstraints constraints = graph.signature.constraints(builder.direction());
    constraints.may_overflow = rules.may_overflow && !graph.signature.target(builder.direction()).has_gaps();
    constraints.most_workspace = std::max(rules.most, rules.for_overlap);
    constraints.workspace_for_overlap = rules.for_overlap;
    if (halo && halo->accumulates) add_spreading(builder, *halo);
    add_whole_boxes(builder, pipeline, constraints,
                    candidate.keeps_overflow ? kUnlimited : workload.most_workspace);
    if (halo && !halo->accumulates) add_interpolation(builder, *halo);
  }
  return graph;
}

Bytes workspace_for_overlap(const Workload& workload, const Candidate& candidate) {
  const auto can_overlap = [](const Pipeline& pipeline) {
    return std::ranges::any_of(
        pipeline.stages, [](const Stage& stage) { return stage.overlaps_next || stage.overlaps_previous; });
  };
  if (!candidate.keeps_overflow || std::ranges::none_of(workload.pipelines, can_overlap)) return 0;
  // A filter has no bound of its own, and peers cannot receive into its array.
  const bool has_peers = std::ranges::any_of(workload.pipelines.front().reshapes, [](const Reshape& each) {
    return each.exchange.has_direct_segments;
  });
  const bool has_bound = workload.most_workspace < kUnlimited;
  const Bytes shares = candidate.spends_on_overlap || (has_peers && !has_bound) ? 2 : 1;
  return std::max(has_bound ? workload.most_workspace : 0,
                  shares * std::max(workload.share, has_peers ? kLeastSharedBuffer : 0));
}

// The calls share their buffers. So an overflow buffer in one saves nothing if the other takes a second
// workspace, and two that are each within a bound may be past it together.
Graph with_least_workspace(const Workload& workload, const Limits& limits, const Candidate& candidate) {
  const auto under = [&](const WorkspaceRules& rules) {
    return with_tasks(workload, limits, candidate, rules);
  };
  if (const Bytes for_overlap = workspace_for_overlap(workload, candidate); for_overlap > 0) {
    Graph roomy = under({workload.may_overflow, workload.most_workspace, for_overlap});
    const auto [first, second, scratch] = roomy.resources.buffers();
    if (second == 0 || first + second <= for_overlap + small_overflow(for_overlap)) return roomy;
  }
  Graph graph = under({workload.may_overflow, workload.most_workspace});
  if (graph.mode != Mode::fast || graph.resources.workspace[1] == 0) return graph;
  if (std::ranges::any_of(graph.resources.overflows, &Overflow::bytes))
    graph = under({false, workload.most_workspace});
  const auto [first, second] = graph.resources.workspace;
  return first + second <= workload.most_workspace ? graph : under({workload.may_overflow, 0});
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
  // Only now, so that a halo's small send buffer is not taken for a second share of workspace.
  for (const Pipeline& pipeline : workload.pipelines) {
    if (pipeline.halo) graph.resources.make_room_for(workspace_of(*pipeline.halo));
  }
  add_clearances(graph, candidate.shares_workspace);
  let_fields_follow(graph);
  graph.formulas = workload.formulas;
  MemoryUse& use = graph.memory = graph.resources.memory(limits);
  (graph.mode == Mode::streamed ? use.host_arrays : use.arrays) = graph.signature.array_bytes();
  use.arrays += workload.further_array_bytes;
  use.tables += table_bytes(graph);
  return graph;
}

}  // namespace weft
