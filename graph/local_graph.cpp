#include "graph/local_graph.hpp"

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "graph/choose.hpp"
#include "graph/lower.hpp"
#include "local/filter/passes.hpp"
#include "local/planner/pass_order.hpp"

namespace weft {
namespace {

Signature signature_of(const Transform& transform, const LocalOptions& options) {
  const Form input{transform.shape, transform.element};
  const Form output{output_shape(transform), output_element(transform)};
  const bool in_place = options.placement == Placement::in_place;
  Layout input_layout = options.input_layout;
  Layout output_layout = options.output_layout;
  if (in_place && input == output) {
    if (output_layout == Layout{}) output_layout = input_layout;
    if (input_layout == Layout{}) input_layout = output_layout;
  } else if (in_place && transform.kinds.back() == Kind::r2c && input_layout.strides.empty()) {
    Shape padded = output_shape(with_all_modes(transform));
    padded.back() *= 2;
    input_layout.strides = dense_strides(padded);
  }
  const Shape ghosts =
      checked_ghosts(options.ghosts, transform.shape, options.placement, options.residence, options.mode);
  if (!ghosts.empty() && input_layout != Layout{})
    fail<UsageError>("The options give ghost cells and an input layout. Choose one.");
  return {.placement = options.placement,
          .input = ghosts.empty() ? operand_of(input, input_layout, "input") : padded_operand(input, ghosts),
          .output = operand_of(output, output_layout, "output"),
          .needs_complex_alignment = in_place && is_complex(output.element)};
}

Workload workload_of(std::string title, const Signature& signature) {
  return {.title = std::move(title),
          .signature = signature,
          .input_box = whole(signature.input.form.shape),
          .output_box = whole(signature.output.form.shape),
          .share = signature.capacity()};
}

void add_pipeline(Workload& workload, Direction direction, std::vector<Pass> passes) {
  const Operand& source = workload.signature.source(direction);
  const Addressing end = workload.signature.target(direction).addressing();
  workload.pipelines.push_back({{Stage{source.form, source.addressing(), end, std::move(passes)}}});
}

Graph fastest_graph(const std::function<Workload(Mode)>& workload_for, std::vector<Candidate> candidates,
                    const Budget& budget, const Limits& limits, std::string_view advice = {}) {
  const Workload plain = workload_for(Mode::fast);
  const std::vector<Stage>& stages = plain.pipelines.front().stages;
  const bool has_passes = !stages.empty() && !stages.front().passes.empty();
  const Outline outline{.input = plain.signature.input.bytes(),
                        .output = plain.signature.output.bytes(),
                        .smallest_box = has_passes ? plain.signature.input.form.bytes() : 0,
                        .reserve = driver_reserve(limits)};
  for (Candidate& candidate : candidates) {
    candidate.placement = plain.signature.placement;
    candidate.least = least_needs(candidate, outline);
  }
  Graph graph;
  const Judge judge{budget, [&](const Candidate& candidate) {
                      graph = lower(workload_for(candidate.mode), limits, candidate);
                      return needs_of(graph);
                    }};
  if (choose(candidates, judge)) return graph;
  fail<MemoryError>("A {} {}.{}{}", plain.title,
                    budget.shortage(judge.needs(nearest_to_fitting(candidates, judge))), advice,
                    budget.advice);
}

std::unique_ptr<Runner> runner_for(const Device& device, const Graph& graph,
                                   const std::optional<Workspace>& workspace) {
  const KernelTexts texts = kernels_of(device, graph);
  return std::make_unique<Runner>(device, graph.resources, texts,
                                  obtain_binaries(driver_of(device), texts.programs), workspace);
}

// Pieces keep data anywhere in the target array, so that must have no gaps.
std::vector<Candidate> candidates_with_layouts(const LocalOptions& options, const Signature& signature) {
  std::vector<Candidate> candidates = candidates_for(terms_of(options));
  const bool is_dense = signature.input.is_dense() && signature.output.is_dense();
  const bool is_default = options.input_layout == Layout{} && options.output_layout == Layout{};
  if (is_dense || (is_default && options.residence == Residence::host)) return candidates;
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.mode != Mode::fast; });
  if (candidates.empty()) {
    fail<UsageError>("The {} mode takes dense row-major arrays, and these have strides or an offset.",
                     options.residence == Residence::host ? "streamed" : "lean");
  }
  return candidates;
}

}  // namespace

Graph transform_graph(const Transform& transform, const LocalOptions& options, const Limits& limits,
                      Bytes device_free, const HostAllowance& host, std::optional<Gridding> gridding) {
  const Transform complete = checked(transform);
  const Signature signature = signature_of(complete, options);
  const std::vector<int> axes = axes_between(0, static_cast<int>(complete.shape.size()));
  const std::shared_ptr<const EndFormulas> formulas = checked_formulas(options.formulas, complete);
  const auto workload_in = [&](bool is_whole) {
    Workload workload =
        workload_of(describe(complete) + (formulas ? " transform with formulas" : " transform"), signature);
    workload.formulas = formulas;
    if (formulas) workload.further_array_bytes = formulas->bytes(workload.input_box, workload.output_box);
    for (const Direction direction : kDirections) {
      const Form& form = signature.source(direction).form;
      std::vector<Pass> passes = is_whole ? fastest_passes(complete, direction, axes, form, limits)
                                          : passes_along(complete, direction, axes, form);
      if (!passes.empty()) set_scale(passes.back(), complete, direction);
      if (formulas) {
        if (const auto& load = formulas->loads.at(index_of(direction)))
          add_on_load(passes, *load, load->domain.box, is_whole);
        if (const auto& store = formulas->stores.at(index_of(direction)))
          add_on_store(passes, *store, store->domain.box, is_whole);
      }
      add_pipeline(workload, direction, std::move(passes));
    }
    if (gridding)
      add_gridding(workload, *gridding, complete.shape, options.ghosts, {workload.input_box}, 0, {0});
    return workload;
  };
  const Workload whole = workload_in(true);
  const Workload in_pieces = workload_in(false);
  return fastest_graph([&](Mode mode) { return mode == Mode::fast ? whole : in_pieces; },
                       candidates_with_layouts(options, signature),
                       budget_of(terms_of(options), device_free, host, limits), limits,
                       options.residence == Residence::device
                           ? " Spread it over more ranks, or stream it from host arrays."
                           : " Spread it over more ranks.");
}

Graph filter_graph(const FilterDesign& design, Placement placement, const Budget& budget,
                   const Limits& limits) {
  const Form form{design.filtering.shape, design.filtering.element};
  const Operand operand = operand_of(form, {}, "input");
  const std::vector<int> axes = axes_between(0, static_cast<int>(form.shape.size()));
  const auto workload_for = [&](Mode mode) {
    Workload workload = workload_of(describe(design), {placement, operand, operand});
    workload.calls = kFilterCalls;
    workload.output_box = whole(design.response.shape);
    workload.further_array_bytes = design.multiplier_bytes(workload.output_box);
    for (const Direction direction : {kApply, kAdjoint})
      add_pipeline(workload, direction, FilterPasses(design, direction, limits, mode).around(axes, form));
    return workload;
  };
  return fastest_graph(workload_for, candidates_for(budget.terms), budget, limits);
}

Graph halo_graph(const HaloDesign& design, const Budget& budget, const Limits& limits) {
  return fastest_graph([&](Mode) { return halo_workload(design, {whole(design.shape)}, 0, {0}); },
                       candidates_for(budget.terms), budget, limits);
}

LocalJob::LocalJob(const Device& device, Graph chosen, const std::optional<Workspace>& workspace,
                   std::string note)
    : graph_(std::move(chosen)),
      note_(std::move(note)),
      runner_(runner_for(device, graph_, workspace)),
      executor_(std::make_unique<Executor>(device, graph_, *runner_)) {}

void LocalJob::check_open() const {
  if (!runner_) throw UsageError(std::string(kClosed));
}

void LocalJob::run(const Call& call) const {
  check_open();
  executor_->run(call);
}

void LocalJob::synchronize(Timeout timeout) {
  check_open();
  runner_->synchronize(timeout);
}

void LocalJob::close() {
  if (!runner_) return;
  const std::unique_ptr<Runner> runner = std::move(runner_);
  const std::unique_ptr<Executor> executor = std::move(executor_);
  runner->synchronize({});
}

}  // namespace weft
