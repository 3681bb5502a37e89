#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <weftfft/filter.hpp>

#include "core/error_bound.hpp"
#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/mpi_ranks.hpp"
#include "dist/tuning.hpp"
#include "graph/local_tuning.hpp"
#include "local/filter/settings.hpp"
#include "local/formula/formula_text.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// What the ranks must have in common, beside their options.
std::string summary_of_filter(const FilterDesign& design) {
  const Filtering& filtering = design.filtering;
  std::string text = fmt::format("{} of {} from ({}), times ", describe(design), name_of(filtering.element),
                                 fmt::join(filtering.data_start, ", "));
  if (const auto* formula = std::get_if<Formula>(&filtering.multiplier)) {
    text += printable(formula->text);
    for (const auto& [name, value] : formula->parameters) text += fmt::format(", {} = {}", name, value);
  } else {
    text += fmt::format("an array of {}", name_of(design.multiplier_element()));
  }
  return text;
}

Request agreed_request(const Communicator& world, const FilterDesign& design, const FilterOptions& options) {
  const Shape& shape = design.filtering.shape;
  Request request{
      {.transform = design.padded(),
       .placement = options.placement,
       .whole_axes = together(world, [&] { return checked_axes(options.whole_axes, shape); }),
       .filter = design,
       .tolerance =
           together(world, [&] { return checked_tolerance(options.tolerance, design.filtering.element); })},
      terms_of(options),
      options.grid,
      options.transport,
      options.tune};
  require_same(
      world,
      fmt::format("{}, {}{}", summary_of_filter(design), summary_of(request), options.box ? ", a box" : ""),
      "filter and options");
  if (options.box)
    request.problem.input_boxes = gather_boxes(world, *options.box, shape, Coverage::tiling, "filter's");
  return request;
}

}  // namespace

struct Filter::State {
  State(const Device& open, const FilterDesign& design, std::unique_ptr<LocalJob> alone,
        detail::JobHandle shared)
      : device(open),
        local(std::move(alone)),
        job(std::move(shared)),
        graph(job ? job->graph() : local->graph()),
        settings(driver_of(device), design, graph.output_box),
        padded(design.padded()),
        shape(design.filtering.shape) {}

  template <class... Arrays>
  void run(Direction direction, Stream stream, const Arrays&... arrays) {
    // The call has a copy, since other threads may call or change the filter meanwhile.
    FilterSettings current = with_settings([](const FilterSettings& now) { return now; });
    const auto check = [&] { return current.check_call(graph.signature, direction, stream, arrays...); };
    job ? job->call_with(direction, check, {.parameters = current.parameters()}) : local->run(check());
  }

  template <class Use>
  std::invoke_result_t<Use, FilterSettings&> with_settings(const Use& use) {
    refuse_forked_child();
    const std::scoped_lock lock(settings_mutex);
    return use(settings);
  }

  Device device;
  /// A filter has one of these two.
  std::unique_ptr<LocalJob> local;
  detail::JobHandle job;
  const Graph& graph;
  FilterSettings settings;
  std::mutex settings_mutex;
  Transform padded;
  Shape shape;
};

Filter::Filter(const Device& device, const Filtering& filtering, const FilterOptions& options) {
  if (options.grid || options.transport || options.box)
    fail<UsageError>("The options give a grid, a transport or a box, and the filter has no communicator.");
  const FilterDesign design = design_of(filtering);
  checked_axes(options.whole_axes, filtering.shape);
  checked_tolerance(options.tolerance, filtering.element);
  const Budget budget = budget_of(terms_of(options), device.free_memory(),
                                  host_allowance(available_host_memory()), limits_of(device));
  const LocalRequest request{
      .plan = [&](const Limits& limits) { return filter_graph(design, options.placement, budget, limits); },
      .terms = budget.terms,
      .workspace = options.workspace,
      .filter = design,
      .tune = options.tune};
  state_ = std::make_unique<State>(device, design, start_local_job(device, request), nullptr);
}

Filter::Filter(const Device& device, MPI_Comm comm, const Filtering& filtering,
               const FilterOptions& options) {
  const Communicator world = begin_making(comm);
  const FilterDesign design = together(world, [&] { return design_of(filtering); });
  state_ = std::make_unique<State>(device, design, nullptr,
                                   start_job(device, comm, world, agreed_request(world, design, options)));
}

detail::Job& detail::Job::of(const Filter& filter) { return *filter.state_->job; }

Filter::Filter(Filter&& other) noexcept = default;
Filter& Filter::operator=(Filter&& other) noexcept = default;
Filter::~Filter() = default;

void Filter::apply(View input, View output, Stream stream) { state_->run(kApply, stream, input, output); }
void Filter::adjoint(View input, View output, Stream stream) { state_->run(kAdjoint, stream, input, output); }
void Filter::apply(View data, Stream stream) { state_->run(kApply, stream, data); }
void Filter::adjoint(View data, Stream stream) { state_->run(kAdjoint, stream, data); }
void Filter::synchronize(Timeout timeout) {
  state_->job ? state_->job->synchronize(timeout) : state_->local->synchronize(timeout);
}
void Filter::close() { state_->job ? state_->job->close() : state_->local->close(); }

void Filter::set(std::string_view parameter, double value) {
  state_->with_settings([&](FilterSettings& settings) { settings.set(parameter, value); });
}
void Filter::set_multiplier(View multiplier) {
  state_->with_settings([&](FilterSettings& settings) { settings.set_array(multiplier); });
}

const Box& Filter::box() const { return state_->graph.input_box; }
const Box& Filter::spectrum_box() const { return state_->graph.output_box; }
Element Filter::element() const { return state_->graph.signature.input.form.element; }
Space Filter::space() const {
  return space_among(state_->job ? state_->job->agreement().order() : nullptr,
                     {state_->shape, box(), element()});
}
std::vector<double> Filter::frequencies(int axis, double spacing) const {
  return frequencies_in(state_->padded, spectrum_box(), axis, spacing);
}
Mode Filter::mode() const { return state_->graph.mode; }
MemoryUse Filter::memory() const { return state_->graph.memory; }
std::string Filter::report() const { return state_->job ? state_->job->report() : state_->local->report(); }

}  // namespace weft
