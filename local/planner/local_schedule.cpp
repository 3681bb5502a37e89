#include "local/planner/local_schedule.hpp"

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "local/piecewise/planner.hpp"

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
    Shape padded = output.shape;
    padded.back() *= 2;
    input_layout.strides = dense_strides(padded);
  }
  return {.placement = options.placement,
          .input = operand_of(input, input_layout, "input"),
          .output = operand_of(output, output_layout, "output"),
          .needs_complex_alignment = in_place && is_complex(output.element),
          .residence = options.residence};
}

std::vector<LocalStep> whole_steps(LocalSchedule& schedule, const Stage& stage, Direction direction,
                                   const Limits& limits) {
  const BufferPlan buffer_plan = plan_buffers({stage}, schedule.signature.constraints(direction));
  schedule.resources.make_room_for(buffer_plan);
  std::vector<LocalStep> steps;
  for (const std::size_t pass : schedule.resources.add_passes(buffer_plan.stages.front().passes, limits))
    steps.emplace_back(RunPass{pass});
  return steps;
}

std::vector<LocalStep> steps_in_rounds(LocalSchedule& schedule, Stage stage, Direction direction,
                                       const Limits& limits, const Candidate& candidate) {
  PiecewisePlanner planner(schedule.resources, schedule.signature, direction, limits,
                           candidate.piece_bytes(schedule.signature.capacity()));
  if (stage.passes.empty() && planner.buffer_id() == BufferId::source)
    stage.passes.push_back(copy_pass(stage.form));
  std::vector<LocalStep> steps = planner.transform(stage.passes);
  planner.place_overflow();
  return steps;
}

LocalSchedule schedule_for(const Transform& transform, Signature signature, const Limits& device_limits,
                           const Candidate& candidate) {
  if (candidate.mode == Mode::lean)
    signature.needs_complex_alignment = is_complex(signature.output.form.element);
  const Limits limits = candidate.adapt(device_limits, signature.capacity());
  LocalSchedule schedule{transform, signature, {.precision = real_of(transform.element)}, {}, candidate.mode};
  const std::vector<int> axes = axes_between(0, static_cast<int>(transform.shape.size()));
  for (const Direction direction : kDirections) {
    const Operand& source = signature.source(direction);
    Stage stage{.form = source.form,
                .start = source.addressing(),
                .end = signature.target(direction).addressing(),
                .passes = passes_along(transform, direction, axes, source.form)};
    if (!stage.passes.empty()) stage.passes.back().scale = scale_of(transform, direction);
    schedule.steps.at(index_of(direction)) =
        candidate.mode == Mode::fast ? whole_steps(schedule, stage, direction, limits)
                                     : steps_in_rounds(schedule, stage, direction, limits, candidate);
  }
  schedule.memory = memory_of(signature, schedule.resources, limits);
  return schedule;
}

// Rounds keep data anywhere in the target array, so that must have no gaps.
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

LocalSchedule make_local_schedule(const Transform& transform, const LocalOptions& options,
                                  const Limits& limits, Bytes free_memory, Bytes free_host_memory) {
  const Transform complete = checked(transform);
  const Signature signature = signature_of(complete, options);
  LocalSchedule schedule;
  const std::string shortage =
      plan_within(budget_of(terms_of(options), free_memory, free_host_memory, limits),
                  candidates_with_layouts(options, signature),
                  [&](const Candidate& candidate) {
                    schedule = schedule_for(complete, signature, limits, candidate);
                    return needs_of(schedule.signature, schedule.resources, schedule.memory);
                  })
          .shortage;
  if (!shortage.empty()) {
    fail<MemoryError>("A {} transform {}. Spread it over more ranks{}.", describe(complete), shortage,
                      options.residence == Residence::device ? ", or stream it from host arrays" : "");
  }
  return schedule;
}

std::string describe(const LocalSchedule& schedule) {
  std::string text = fmt::format("{}, {}, {} mode\n", describe(schedule.transform),
                                 name_of(schedule.signature.placement), name_of(schedule.mode));
  for (const Direction direction : kDirections) {
    text += fmt::format("{}:\n", name_of(direction));
    for (const LocalStep& step : schedule.steps.at(index_of(direction))) {
      text += fmt::format("  {}\n", describe(schedule.resources, step));
    }
  }
  return text + fmt::format("memory: {}\nhost memory: {}\n", describe(schedule.memory),
                            describe_host(schedule.memory));
}

}  // namespace weft
