#include "dist/workload.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "dist/pencils.hpp"
#include "dist/pipeline_builder.hpp"
#include "local/filter/passes.hpp"
#include "local/planner/pass_order.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {
namespace {

BoxOf pencils_of(const Decomposition& decomposition, const Shape& shape, std::size_t stage) {
  return [&decomposition, shape, stage](int rank) { return decomposition.box(shape, stage, rank); };
}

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

// A formula that reads other arrays must run on the caller's box. Any other needs only its positions, and
// joins the first or the last pass wherever that is.
void add_formulas(Pipeline& pipeline, const PipelineTerms& terms, Direction direction, const Endpoint& from,
                  const Endpoint& to) {
  const auto add = [&](const std::optional<EndFormula>& formula, const Endpoint& end, const auto& stage,
                       const auto& add_to) {
    if (!formula) return;
    const bool reads_others =
        std::ranges::any_of(formula->statements.reads, [](const Read& read) { return read.array > 0; });
    const bool is_in_pencils = end.reshapes && !reads_others && !std::next(stage)->passes.empty();
    add_to(std::next(stage, is_in_pencils ? 1 : 0)->passes, *formula,
           (is_in_pencils ? end.pencils : end.callers)(terms.rank), terms.mode == Mode::fast);
  };
  const EndFormulas& formulas = *terms.problem.formulas;
  add(formulas.loads.at(index_of(direction)), from, pipeline.stages.begin(), add_on_load);
  add(formulas.stores.at(index_of(direction)), to, pipeline.stages.rbegin(), add_on_store);
}

// Only transposes can go in rounds in place, so outside the fast mode they, and no copy of boxes, lead back
// to the input's pencils.
Pipeline transform_pipeline(const PipelineTerms& terms, Direction direction) {
  const Problem& problem = terms.problem;
  const Decomposition& decomposition = terms.decomposition;
  const int rank = terms.rank;
  const Transform& transform = problem.transform;
  const Shape spectrum = output_shape(transform);
  const bool goes_back =
      terms.mode != Mode::fast && problem.output_like_input && !reshapes_input(problem, decomposition);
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

  PipelineBuilder builder(terms, (from.reshapes ? from.callers : from.pencils)(rank), from.element);
  if (from.reshapes) builder.reshape(from.shape, from.callers, from.pencils);
  for (std::size_t i = 0; i < visits.size(); ++i) {
    const std::size_t stage = visits[i].stage;
    const std::vector<int> axes = visits[i].transforms
                                      ? decomposition.axes_of(stage, static_cast<int>(spectrum.size()))
                                      : std::vector<int>();
    if (i + 1 == visits.size()) {
      const Form& form = builder.stage().form;
      const bool is_whole = visits.size() == 1 && terms.mode == Mode::fast;
      builder.stage().passes = is_whole ? fastest_passes(transform, direction, axes, form, terms.limits)
                                        : passes_along(transform, direction, axes, form);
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

  const Signature signature = signature_of(problem, decomposition, rank);
  Pipeline& pipeline = builder.pipeline();
  const auto scaling = std::find_if(pipeline.stages.rbegin(), pipeline.stages.rend(),
                                    [](const Stage& stage) { return !stage.passes.empty(); });
  if (scaling != pipeline.stages.rend()) set_scale(scaling->passes.back(), transform, direction);
  if (problem.formulas) add_formulas(pipeline, terms, direction, from, to);
  builder.set_ends(signature.source(direction).addressing(), signature.target(direction).addressing());
  return builder.finish();
}

// From the caller's boxes to the last stage's pencils, and back by the same way.
Pipeline filter_pipeline(const PipelineTerms& terms, const FilterPasses& passes) {
  const Problem& problem = terms.problem;
  const Decomposition& decomposition = terms.decomposition;
  const int rank = terms.rank;
  const Shape& shape = problem.input_shape();
  const std::size_t last = decomposition.stages.size() - 1;
  const auto axes_of = [&](std::size_t stage) {
    return decomposition.axes_of(stage, static_cast<int>(shape.size()));
  };
  const BoxOf callers = [&](int r) { return input_box(problem, decomposition, r); };
  const BoxOf first_pencils = pencils_of(decomposition, shape, 0);
  const bool reshapes = reshapes_input(problem, decomposition);

  PipelineBuilder builder(terms, (reshapes ? callers : first_pencils)(rank), problem.transform.element);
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

// Between pencils, the passes of a transpose are copies, which overlap it.
Pipeline redistribution_pipeline(const PipelineTerms& terms, const Signature& signature,
                                 Direction direction) {
  const Problem& problem = terms.problem;
  const bool forward = direction == Direction::forward;
  const std::vector<Box>& sources = forward ? problem.input_boxes : problem.output_boxes;
  const std::vector<Box>& targets = forward ? problem.output_boxes : problem.input_boxes;
  const BoxOf before = [&](int r) { return sources[r]; };
  const BoxOf after = [&](int r) { return targets[r]; };
  const Index summing_rounds = forward ? 0 : problem.summing_rounds;
  PipelineBuilder builder(terms, sources[terms.rank], problem.transform.element);
  if (summing_rounds > 0) builder.send_exact_values();
  const std::optional<AxisSwap> axis_swap = transpose_between(sources, targets, terms.rank);
  const bool is_plain = !problem.tolerance && std::ranges::is_sorted(problem.input_order) &&
                        std::ranges::is_sorted(problem.output_order);
  if (axis_swap && is_plain && terms.mode == Mode::fast) {
    builder.transpose(problem.transform.shape, *axis_swap, before, after);
  } else {
    builder.reshape(problem.transform.shape, before, after,
                    axis_swap ? std::optional(axis_swap->group) : std::nullopt);
  }
  builder.set_ends(signature.source(direction).addressing(), signature.target(direction).addressing());
  builder.pipeline().summing_rounds = summing_rounds;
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
          .input = problem.ghosts.empty() ? permuted_operand(input, problem.input_order, "source")
                                          : padded_operand(input, problem.ghosts),
          .output = permuted_operand(output, problem.output_order, "target"),
          .needs_complex_alignment = is_complex(output_element(transform))};
}

Workload workload_of(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                     int rank, const Limits& limits, Mode mode) {
  if (problem.halo) return halo_workload(*problem.halo, problem.input_boxes, rank, topology.peer_group_of);
  if (problem.runs)
    return runs_workload(*problem.runs, problem.transform.element, rank, topology.peer_group_of);
  Workload workload{.signature = signature_of(problem, decomposition, rank),
                    .input_box = input_box(problem, decomposition, rank),
                    .output_box = output_box(problem, decomposition, rank),
                    .share = largest_share(problem, decomposition),
                    .may_overflow = true};
  const PipelineTerms terms{problem, decomposition, topology, rank, limits, mode};
  if (problem.is_redistribution) {
    workload.title = describe(problem.transform) + " redistribution";
    workload.share = workload.signature.capacity();
    workload.calls = {"run", "adjoint"};
    for (const Direction direction : kDirections)
      workload.pipelines.push_back(redistribution_pipeline(terms, workload.signature, direction));
  } else if (const auto& design = problem.filter) {
    workload.title = describe(*design);
    workload.calls = kFilterCalls;
    workload.output_box = without_batches(*design, workload.output_box);
    workload.further_array_bytes = design->multiplier_bytes(workload.output_box);
    for (const Direction direction : {kApply, kAdjoint})
      workload.pipelines.push_back(filter_pipeline(terms, {*design, direction, limits, mode}));
  } else {
    workload.title =
        describe(problem.transform) + (problem.formulas ? " transform with formulas" : " transform");
    workload.formulas = problem.formulas;
    if (problem.formulas)
      workload.further_array_bytes = problem.formulas->bytes(workload.input_box, workload.output_box);
    if (problem.further_bytes)
      workload.further_array_bytes += problem.further_bytes(workload.input_box, topology.ranks());
    for (const Direction direction : kDirections)
      workload.pipelines.push_back(transform_pipeline(terms, direction));
    if (problem.gridding) {
      std::vector<Box> boxes(topology.ranks());
      for (int r = 0; r < topology.ranks(); ++r) boxes[r] = input_box(problem, decomposition, r);
      add_gridding(workload, *problem.gridding, problem.transform.shape, problem.ghosts, boxes, rank,
                   topology.peer_group_of);
    }
    workload.most_workspace = most_fast_workspace(decomposition, workload.pipelines.front(),
                                                  std::max(workload.share, workload.signature.capacity()));
  }
  return workload;
}

}  // namespace weft
