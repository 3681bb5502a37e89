#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <weftfft/filter.hpp>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "core/host_memory.hpp"
#include "core/process_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/boxes.hpp"
#include "dist/cost.hpp"
#include "dist/job.hpp"
#include "local/filter/formula_text.hpp"
#include "local/filter/local_filter.hpp"
#include "local/filter/settings.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

MemoryTerms terms_for(const FilterOptions& options) {
  return {.memory_budget = options.memory_budget,
          .arrays_allocated = options.arrays_allocated,
          .mode = Mode::fast};
}

// All that the ranks must agree on.
std::string summary_of(const FilterDesign& design, const FilterOptions& options) {
  const Filtering& filtering = design.filtering;
  std::string text =
      fmt::format("{} of {} from ({}), {}, times ", describe(design), name_of(filtering.element),
                  fmt::join(filtering.data_start, ", "), name_of(options.placement));
  if (const auto* formula = std::get_if<Formula>(&filtering.multiplier)) {
    text += printable(formula->text);
    for (const auto& [name, value] : formula->parameters) text += fmt::format(", {} = {}", name, value);
  } else {
    text += fmt::format("an array of {}", name_of(design.multiplier_element()));
  }
  if (options.grid) text += ", grid " + format_grid(*options.grid);
  if (options.transport) text += fmt::format(", transport {}", name_of(*options.transport));
  if (options.box) text += ", a box";
  return text;
}

detail::JobHandle start_filter(const Device& device, const Communicator& world, const FilterDesign& design,
                               const FilterOptions& options) {
  require_same(world, summary_of(design, options), "filter and options");
  if (options.grid) check_grid(*options.grid, world.size());
  Problem problem{
      .transform = design.padded(), .placement = options.placement, .unpadded = design.filtering.shape};
  if (options.box)
    problem.input_boxes = gather_boxes(world, *options.box, problem.unpadded, Coverage::tiling, "filter's");
  const auto plan = [&](const Topology& topology, int rank, const Limits& limits,
                        const Candidate& candidate) {
    const Decomposition best = rank_decompositions(problem, topology, options.grid).front();
    return make_filter_schedule(design, problem, best, topology, rank, limits, candidate);
  };
  return detail::Job::start(device, world, {terms_for(options), options.transport, plan});
}

}  // namespace

struct Filter::State {
  template <class... Arrays>
  void run(Direction direction, Stream stream, const Arrays&... arrays) {
    // The call has a copy, since other threads may call or change the filter meanwhile.
    FilterSettings current = with_settings([](const FilterSettings& now) { return now; });
    const auto check = [&] { return current.check_call(signature, direction, stream, arrays...); };
    job ? job->call_with(direction, check, current.parameters()) : local->run(check());
  }

  template <class Use>
  std::invoke_result_t<Use, FilterSettings&> with_settings(const Use& use) {
    refuse_forked_child();
    const std::scoped_lock lock(*settings_mutex);
    return use(settings);
  }

  /// A filter has one of these two.
  std::unique_ptr<LocalFilter> local;
  detail::JobHandle job;
  Signature signature;
  Box box;
  Box spectrum_box;
  FilterSettings settings;
  std::unique_ptr<std::mutex> settings_mutex = std::make_unique<std::mutex>();
};

Filter::Filter(const Device& device, const Filtering& filtering, const FilterOptions& options) {
  if (options.grid || options.transport || options.box)
    fail<UsageError>("The options give a grid, a transport or a box, and the filter has no communicator.");
  const FilterDesign design = design_of(filtering);
  auto local = std::make_unique<LocalFilter>(
      device, plan_with(host_allowance(available_host_memory()), [&](Bytes host_free) {
        const Budget budget =
            budget_of(terms_for(options), device.free_memory(), host_free, limits_of(device));
        return make_filter_schedule(design, options.placement, budget, limits_of(device));
      }));
  const Signature signature = local->schedule().signature;
  const Box spectrum = whole(design.response.shape);
  state_ = std::make_unique<State>(State{std::move(local), nullptr, signature, whole(filtering.shape),
                                         spectrum, FilterSettings(driver_of(device), design, spectrum)});
}

Filter::Filter(const Device& device, MPI_Comm comm, const Filtering& filtering,
               const FilterOptions& options) {
  const Communicator world(comm);
  const FilterDesign design = together(world, [&] { return design_of(filtering); });
  detail::JobHandle job = start_filter(device, world, design, options);
  job->accept_calls(comm);
  const Schedule& schedule = job->schedule();
  state_ = std::make_unique<State>(State{nullptr, std::move(job), schedule.signature, schedule.input_box,
                                         schedule.output_box,
                                         FilterSettings(driver_of(device), design, schedule.output_box)});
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

void Filter::set(std::string_view parameter, double value) {
  state_->with_settings([&](FilterSettings& settings) { settings.set(parameter, value); });
}
void Filter::set_multiplier(View multiplier) {
  state_->with_settings([&](FilterSettings& settings) { settings.set_array(multiplier); });
}

const Box& Filter::box() const { return state_->box; }
const Box& Filter::spectrum_box() const { return state_->spectrum_box; }
Element Filter::element() const { return state_->signature.input.form.element; }
MemoryUse Filter::memory() const {
  return state_->job ? state_->job->schedule().memory : state_->local->schedule().memory;
}
std::string Filter::report() const {
  return state_->job ? state_->job->report() : describe(state_->local->schedule());
}

}  // namespace weft
