#include "dist/workload.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/filter/passes.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {
namespace {

using BoxOf = std::function<Box(int rank)>;

BoxOf pencils_of(const Decomposition& decomposition, const Shape& shape, std::size_t stage) {
  return [&decomposition, shape, stage](int rank) { return decomposition.box(shape, stage, rank); };
}

Stage stage_holding(const Box& box, Element element) {
  return {.form = {box.shape, element}, .start = dense(box.shape), .end = dense(box.shape)};
}

// Adds reshapes, each with the stage after it.
class PipelineBuilder {
 public:
  PipelineBuilder(const Problem& problem, const Topology& topology, int rank, const Limits& limits,
                  const Box& first, Element element)
      : topology_(topology),
        rank_(rank),
        limits_(limits),
        in_place_(problem.placement == Placement::in_place),
        pipeline_{.stages = {stage_holding(first, element)}} {}

  [[nodiscard]] Stage& stage() { return pipeline_.stages.back(); }
  [[nodiscard]] Pipeline finish() { return std::move(pipeline_); }

  /// Any boxes to any boxes, by a copy at each end.
  void reshape(const Shape& shape, const BoxOf& before, const BoxOf& after) {
    Stage next = stage_holding(after(rank_), element());
    const Exchange& exchange = add_reshape(shape, {0, 1, topology_.ranks()}, before, after, -1).exchange;
    stage().packs = exchange.send_bytes;
    next.unpacks = exchange.receive_bytes;
    pipeline_.stages.push_back(std::move(next));
  }

  /// Pencils to pencils: the last pass stores segments, and the next one loads them as they arrive.
  void transpose(const Shape& shape, const AxisSwap& axis_swap, const BoxOf& before, const BoxOf& after,
                 bool may_store = true) {
    // Messages can leave during the last pass if its slowest batch axis is the slowest in each of them too.
    const int slowest_batch = stage().passes.empty() ? 0 : slowest_batch_axis(stage().passes.back());
    // With another axis in front the pass could not work in place, and would take a second workspace.
    const bool can_lead = slowest_batch == 0 || !in_place_;
    const bool follows = chunks(shape, axis_swap.group) > 1 && can_lead && slowest_batch != axis_swap.cut &&
                         slowest_batch + 1 < std::ssize(shape);
    const int leading = follows ? slowest_batch : 0;
    may_store = may_store && (stage().passes.empty() || can_store_into_peers(stage().passes.back(), limits_));
    Stage next = stage_holding(after(rank_), element());
    Reshape& reshape = add_reshape(shape, axis_swap.group, before, after, follows ? leading : -1, may_store);
    if (follows) reshape.chunk_axis = leading;
    reshape.axis_swap = axis_swap;
    reshape.largest_before = before(0).shape;
    reshape.largest_after = after(0).shape;
    stage().end = segmented(reshape.before.shape, axis_swap.cut, axis_swap.group.size, leading,
                            reshape.exchange.stores);
    stage().receives_early = follows && traits_of(topology_.message_transport).receives_early;
    next.start = segmented(next.form.shape, axis_swap.joined, axis_swap.group.size, leading);
    pipeline_.stages.push_back(std::move(next));
  }

 private:
  [[nodiscard]] Element element() {
    return stage().passes.empty() ? stage().form.element : stage().passes.back().target.element;
  }

  [[nodiscard]] int chunks(const Shape& shape, const ProcessGroup& group) {
    if (!spans_peer_groups(group, topology_.peer_group_of)) return 1;
    return chunks_for(product(shape) / topology_.ranks() * bytes_of(element()), group.size,
                      topology_.least_chunk);
  }

  Reshape& add_reshape(const Shape& shape, const ProcessGroup& group, const BoxOf& before, const BoxOf& after,
                       int chunk_axis, bool may_store = true) {
    Exchange exchange = make_exchange(
        {rank_, group, before, after, bytes_of(element()), chunks(shape, group), chunk_axis, may_store},
        topology_.peer_group_of);
    if (exchange.has_direct_segments)
      (exchange.stores ? stage().direct_store : stage().peer_copy) = exchange.receive_buffer_bytes();
    return pipeline_.reshapes.emplace_back(Reshape{std::move(exchange), {}, before(rank_), after(rank_)});
  }

  const Topology& topology_;
  int rank_;
  const Limits& limits_;
  bool in_place_;
  Pipeline pipeline_;
};

// One end of a transform.
struct Endpoint {
  Shape shape;
  Element element;
  BoxOf callers;
  BoxOf pencils;
  bool reshapes;
};

struct Visit {
  std::size_t stage;
  bool transforms;
};

// The stages that a forward transform goes through.
std::vector<Visit> visits_of(const Decomposition& decomposition, bool goes_back) {
  std::vector<Visit> visits;
  for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage) visits.push_back({stage, true});
  while (goes_back && visits.back().stage > 0) visits.push_back({visits.back().stage - 1, false});
  return visits;
}

// Only transposes can go in rounds in place, so outside the fast mode they, and no copy of boxes, lead back
// to the input's pencils.
Pipeline transform_pipeline(const Problem& problem, const Decomposition& decomposition,
                            const Topology& topology, int rank, const Limits& limits, Direction direction,
                            Mode mode) {
  const Transform& transform = problem.transform;
  const Shape spectrum = output_shape(transform);
  const bool goes_back =
      mode != Mode::fast && problem.output_like_input && !reshapes_input(problem, decomposition);
  std::vector<Visit> visits = visits_of(decomposition, goes_back);
  const auto pencils = [&](const Shape& shape, std::size_t stage) {
    return pencils_of(decomposition, shape, stage);
  };
  Endpoint from{transform.shape, transform.element,
                [&](int r) { return input_box(problem, decomposition, r); }, pencils(transform.shape, 0),
                reshapes_input(problem, decomposition)};
  Endpoint to{spectrum, output_element(transform),
              [&](int r) { return output_box(problem, decomposition, r); },
              pencils(spectrum, visits.back().stage), !goes_back && reshapes_output(problem, decomposition)};
  if (direction == Direction::inverse) {
    std::swap(from, to);
    std::ranges::reverse(visits);
  }

  PipelineBuilder builder(problem, topology, rank, limits,
                          (from.reshapes ? from.callers : from.pencils)(rank), from.element);
  if (from.reshapes) builder.reshape(from.shape, from.callers, from.pencils);
  for (std::size_t i = 0; i < visits.size(); ++i) {
    const std::size_t stage = visits[i].stage;
    const std::vector<int> axes = visits[i].transforms
                                      ? decomposition.axes_of(stage, static_cast<int>(spectrum.size()))
                                      : std::vector<int>();
    if (i + 1 == visits.size()) {
      builder.stage().passes = passes_along(transform, direction, axes, builder.stage().form);
      builder.stage().end = dense(to.pencils(rank).shape);
      break;
    }
    const std::size_t next = visits[i + 1].stage;
    const AxisSwap axis_swap = decomposition.axis_swap(stage, next, rank);
    builder.stage().passes = passes_along(transform, direction, axes, builder.stage().form, axis_swap.cut);
    // In place, an r2c moves the slabs into their one workspace, and peers cannot store there while a second
    // pass reads it.
    const std::vector<Pass>& passes = builder.stage().passes;
    const bool copies_to_peers = problem.placement == Placement::in_place &&
                                 decomposition.stages.size() == 2 && passes.size() > 1 &&
                                 passes.front().kind == Kind::r2c;
    const Shape shape = visits[i].transforms && visits[i + 1].transforms
                            ? shape_after(problem, decomposition, std::min(stage, next))
                            : spectrum;
    builder.transpose(shape, axis_swap, pencils(shape, stage), pencils(shape, next), !copies_to_peers);
  }
  if (to.reshapes) builder.reshape(to.shape, to.pencils, to.callers);

  Pipeline pipeline = builder.finish();
  const auto scaling = std::find_if(pipeline.stages.rbegin(), pipeline.stages.rend(),
                                    [](const Stage& stage) { return !stage.passes.empty(); });
  if (scaling != pipeline.stages.rend()) scaling->passes.back().scale = scale_of(transform, direction);
  return pipeline;
}

// From the caller's boxes to the last stage's pencils, and back by the same way.
Pipeline filter_pipeline(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                         int rank, const Limits& limits, const FilterPasses& passes) {
  const Shape& shape = problem.input_shape();
  const std::size_t last = decomposition.stages.size() - 1;
  const auto axes_of = [&](std::size_t stage) {
    return decomposition.axes_of(stage, static_cast<int>(shape.size()));
  };
  const BoxOf callers = [&](int r) { return input_box(problem, decomposition, r); };
  const BoxOf first_pencils = pencils_of(decomposition, shape, 0);
  const bool reshapes = reshapes_input(problem, decomposition);

  PipelineBuilder builder(problem, topology, rank, limits, (reshapes ? callers : first_pencils)(rank),
                          problem.transform.element);
  const auto transpose = [&](std::size_t from, std::size_t to) {
    const Shape current = shape_after(problem, decomposition, std::min(from, to));
    builder.transpose(current, decomposition.axis_swap(from, to, rank),
                      pencils_of(decomposition, current, from), pencils_of(decomposition, current, to));
  };
  if (reshapes) builder.reshape(shape, callers, first_pencils);
  std::vector<std::vector<Pass>> forth;
  for (std::size_t stage = 0; stage < last; ++stage) {
    builder.stage().passes = forth.emplace_back(passes.forth(
        axes_of(stage), builder.stage().form, decomposition.axis_swap(stage, stage + 1, rank).cut));
    transpose(stage, stage + 1);
  }
  builder.stage().passes = passes.around(axes_of(last), builder.stage().form);
  for (std::size_t stage = last; stage > 0; --stage) {
    transpose(stage, stage - 1);
    builder.stage().passes = passes.back(forth[stage - 1]);
  }
  builder.stage().end = dense(first_pencils(rank).shape);
  if (reshapes) builder.reshape(shape, first_pencils, callers);
  return builder.finish();
}

Pipeline redistribution_pipeline(const Problem& problem, const Topology& topology, int rank,
                                 const Limits& limits) {
  PipelineBuilder builder(problem, topology, rank, limits, problem.input_boxes[rank],
                          problem.transform.element);
  builder.reshape(
      problem.transform.shape, [&](int r) { return problem.input_boxes[r]; },
      [&](int r) { return problem.output_boxes[r]; });
  return builder.finish();
}

// Pencils over peers keep two workspaces, since a pass then reads one while peers store into the other.
Bytes most_fast_workspace(const Decomposition& decomposition, const Pipeline& pipeline, Bytes share) {
  if (std::ranges::none_of(pipeline.reshapes,
                           [](const Reshape& each) { return each.exchange.has_direct_segments; }))
    return share;
  return std::max(share, kLeastSharedBuffer) * (decomposition.stages.size() > 2 ? 2 : 1);
}

}  // namespace

Signature signature_of(const Problem& problem, const Decomposition& decomposition, int rank) {
  const Transform& transform = problem.transform;
  const Form input{input_box(problem, decomposition, rank).shape, transform.element};
  const Form output = problem.filter
                          ? input
                          : Form{output_box(problem, decomposition, rank).shape, output_element(transform)};
  return {.placement = problem.placement,
          .input = operand_of(input, {}, "input"),
          .output = operand_of(output, {}, "output"),
          .needs_complex_alignment = is_complex(output_element(transform))};
}

Workload workload_of(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                     int rank, const Limits& limits, Mode mode) {
  Workload workload{.signature = signature_of(problem, decomposition, rank),
                    .input_box = input_box(problem, decomposition, rank),
                    .output_box = output_box(problem, decomposition, rank),
                    .share = largest_share(problem, decomposition),
                    .may_overflow = true};
  if (problem.is_redistribution) {
    workload.title = describe(problem.transform) + " redistribution";
    workload.share = workload.signature.capacity();
    workload.pipelines = {redistribution_pipeline(problem, topology, rank, limits)};
  } else if (const auto& design = problem.filter) {
    workload.title = describe(*design);
    workload.calls = kFilterCalls;
    workload.output_box = without_batches(*design, workload.output_box);
    workload.multiplier_bytes = design->multiplier_bytes(workload.output_box);
    for (const Direction direction : {kApply, kAdjoint})
      workload.pipelines.push_back(filter_pipeline(problem, decomposition, topology, rank, limits,
                                                   {*design, direction, limits, mode}));
  } else {
    workload.title = describe(problem.transform) + " transform";
    for (const Direction direction : kDirections)
      workload.pipelines.push_back(
          transform_pipeline(problem, decomposition, topology, rank, limits, direction, mode));
    workload.most_workspace = most_fast_workspace(decomposition, workload.pipelines.front(),
                                                  std::max(workload.share, workload.signature.capacity()));
  }
  return workload;
}

}  // namespace weft
