#include "dist/pipeline_builder.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "dist/wire_bits.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {
namespace {

Stage stage_holding(const Box& box, Element element) {
  return {.form = {box.shape, element}, .start = dense(box.shape), .end = dense(box.shape)};
}

// The slowest axis of more than one index, other than `whole`. Passes along `whole` count their lines by it.
std::optional<int> slowest_beside(const Shape& shape, int whole) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis != whole && shape[axis] > 1) return axis;
  }
  return {};
}

// For copies of boxes. A redistribution knows of no batches, and takes the neighbours in memory.
std::vector<int> axes_within_items(const Problem& problem) {
  const std::vector<Kind>& kinds = problem.transform.kinds;
  std::vector<int> axes = axes_between(0, static_cast<int>(kinds.size()));
  if (problem.is_redistribution)
    return {*std::ranges::find_if(axes.rbegin(), axes.rend() - 1,
                                  [&](int axis) { return problem.transform.shape[axis] > 1; })};
  std::erase_if(axes, [&](int axis) { return kinds[axis] == Kind::none; });
  return axes;
}

bool can_pack(Pass pass, const Addressing& end, const Limits& limits) {
  pass.store = end;
  return pass.role != PassRole::fold && (pass.source.bytes() == 0 || fits_block(pass, limits));
}

}  // namespace

// Host arrays are packed by the CPU, which would take longer than the link saves.
PipelineBuilder::PipelineBuilder(const PipelineTerms& terms, const Box& first, Element element)
    : terms_(terms),
      wire_bits_(terms.mode == Mode::streamed ? 0 : wire_bits(terms.problem, terms.decomposition)),
      pipeline_{.stages = {stage_holding(first, element)}} {}

Element PipelineBuilder::element() const {
  const Stage& last = pipeline_.stages.back();
  return last.passes.empty() ? last.form.element : last.passes.back().target.element;
}

// Exact, if the exponents of so short a segment would take all that is saved.
WireFormat PipelineBuilder::wire_along(std::vector<int> axes, const Shape& segment) const {
  if (wire_bits_ == 0 || axes.empty()) return {};
  const WireFormat wire{wire_bits_, std::move(axes)};
  const Bytes packed = product(wire.slots_for(segment)) * wire.slot_bytes(element());
  return packed < product(segment) * bytes_of(element()) ? wire : WireFormat{};
}

int PipelineBuilder::chunk_count(const Shape& shape, const ProcessGroup& group) const {
  return chunks_for(product(shape) / terms_.topology.ranks() * bytes_of(element()), group.size,
                    terms_.topology.least_chunk);
}

// `segment` is the shape of the largest.
ChunkPlan PipelineBuilder::chunks_between_passes(const Shape& shape, const AxisSwap& axis_swap,
                                                 const Shape& segment, bool stores, bool is_packed) const {
  const Topology& topology = terms_.topology;
  const std::vector<Pass>& passes = pipeline_.stages.back().passes;
  const int count = chunk_count(shape, axis_swap.group);
  if (count == 1) return {};
  std::optional<int> before = slowest_beside(shape, passes.empty() ? -1 : passes.back().axis);
  if (before == axis_swap.cut) before.reset();
  const std::optional<int> after = slowest_beside(shape, axis_swap.joined);
  // Stores into peers overlap their own pass as they are. Their chunks serve an exchange between nodes.
  if (stores)
    return topology.has_messages() && before && before == after ? ChunkPlan{count, 0, before, after}
                                                                : ChunkPlan{};

  // With another axis in front, the passes could not work in place, and would take a second workspace.
  const std::optional<int> first = slowest_beside(shape, -1);
  ChunkPlan chunks{count, 0, before == first ? before : std::nullopt, after == first ? after : std::nullopt};
  if (!chunks.row_axis()) return chunks;

  // Shorter runs would cost more than their overlap gains.
  const bool gathers_runs = !spans_peer_groups(axis_swap.group, topology.peer_group_of) ||
                            traits_of(topology.message_transport).gathers_runs;
  const Bytes least_run = std::max<Bytes>(1, topology.least_chunk / (gathers_runs ? 512 : 64));
  const Index rows = segment[*chunks.row_axis()];
  const Index runs_in_row = product(segment) / rows * bytes_of(element()) / least_run;
  // No pass packs or unpacks in place, so packed segments have buffers of their own, and keep their long
  // runs.
  chunks.alternates_rows = runs_in_row > 0 && (!is_packed || before == after);
  if (!before || !after || before == after) return chunks;

  // The chunks by columns keep the link busy for one pass, and the others for the rest of the passes.
  const auto by_columns =
      static_cast<int>(std::min<Index>(runs_in_row, ceil_div(Index{count} * (shape.size() > 2 ? 3 : 4), 8)));
  if (by_columns < 2 || rows * by_columns < count) return chunks;
  return {count, by_columns, before, after, chunks.alternates_rows};
}

Reshape& PipelineBuilder::add_reshape(const ExchangeRequest& request) {
  Exchange exchange = make_exchange(request, terms_.topology.peer_group_of);
  if (exchange.has_direct_segments) {
    (exchange.stores       ? stage().direct_store
     : exchange.is_fetched ? stage().peer_fetch
                           : stage().peer_copy) = exchange.shared_buffer_bytes();
  }
  return pipeline_.reshapes.emplace_back(
      Reshape{std::move(exchange), request.before(request.rank), request.after(request.rank)});
}

// A copy of boxes takes any strides, so a stage with no passes needs none beside it.
void PipelineBuilder::set_ends(const Addressing& source, const Addressing& target) {
  Stage& first = pipeline_.stages.front();
  Stage& last = pipeline_.stages.back();
  first.start = source;
  last.end = target;
  if (first.packs && first.passes.empty()) first.end = source;
  if (last.unpacks && last.passes.empty()) last.start = target;
}

void PipelineBuilder::reshape(const Shape& shape, const BoxOf& before, const BoxOf& after,
                              std::optional<ProcessGroup> group) {
  const ProcessGroup all = group.value_or(ProcessGroup{0, 1, terms_.topology.ranks()});
  const ChunkPlan chunks{spans_peer_groups(all, terms_.topology.peer_group_of) ? chunk_count(shape, all) : 1};
  const WireFormat wire = wire_along(axes_within_items(terms_.problem), shape);
  Stage next = stage_holding(after(terms_.rank), element());
  const Exchange& exchange = add_reshape({terms_.rank, all, before, after, element(), wire, chunks}).exchange;
  stage().packs = {exchange.send_bytes, wire};
  next.unpacks = {exchange.receive_bytes, wire};
  pipeline_.stages.push_back(std::move(next));
}

void PipelineBuilder::transpose(const Shape& shape, const AxisSwap& axis_swap, const BoxOf& before,
                                const BoxOf& after, bool may_store) {
  std::vector<Pass>& passes = stage().passes;
  const bool is_fast = terms_.mode == Mode::fast;
  const Shape segment = intersection(before(0), after(0)).shape;
  // A pass packs the neighbours along its own lines. Rounds are packed by their copies.
  const std::vector<int> last_axis = passes.empty() ? std::vector<int>() : std::vector{passes.back().axis};
  const WireFormat wire = wire_along(is_fast ? last_axis : axes_within_items(terms_.problem), segment);

  Limits common = terms_.limits;
  common.shared_bytes = std::min(common.shared_bytes, terms_.topology.shared_bytes);
  may_store = may_store && !terms_.decomposition.copies_between_peers &&
              (passes.empty() || can_store_into_peers(passes.back(), common));
  const bool stores = may_store && !spans_peer_groups(axis_swap.group, terms_.topology.peer_group_of);
  const ChunkPlan chunks = chunks_between_passes(shape, axis_swap, segment, stores, bool{wire});
  // Peers can reach only the workspace. If the segments arrive as the next passes can use them in place, the
  // workspace is better used for sending.
  const bool fetches =
      is_fast && chunks.alternates_rows && !passes.empty() && axis_swap.joined < axis_swap.cut;

  Stage next = stage_holding(after(terms_.rank), element());
  Reshape& reshape =
      add_reshape({terms_.rank, axis_swap.group, before, after, element(), wire, chunks, stores, fetches});
  reshape.exchange.stays_within_nodes =
      is_fast && chunks.row_axis() && has_own_link(axis_swap.group, terms_.topology);
  reshape.axis_swap = axis_swap;
  reshape.largest_before = before(0).shape;
  reshape.largest_after = after(0).shape;
  if (is_fast) {
    SegmentLayout layout{axis_swap.joined, axis_swap.group.size, chunks.row_axis().value_or(0),
                         chunks.alternates_rows, wire};
    next.start = segmented(next.form.shape, layout);
    layout.axis = axis_swap.cut;
    layout.scattered = reshape.exchange.stores;
    stage().end = segmented(reshape.before.shape, layout);
    if (wire && !can_pack(passes.back(), stage().end, terms_.limits))
      passes.push_back(packing_pass(passes.back()));
    const auto overlap_along = [&](std::optional<int> axis, bool may_share) -> std::optional<Overlap> {
      if (stores || !axis) return {};
      return Overlap{*axis, may_share && chunks.alternates_rows && axis == chunks.row_axis()};
    };
    // Once a peer is clear to send, it may copy into any part of the buffer.
    stage().overlaps_next = overlap_along(chunks.sender_axis, !reshape.exchange.copies_to_peers());
    next.overlaps_previous = overlap_along(chunks.receiver_axis, true);
  }
  pipeline_.stages.push_back(std::move(next));
}

}  // namespace weft
