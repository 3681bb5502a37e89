#include "local/filter/local_filter.hpp"

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "local/filter/passes.hpp"

namespace weft {
namespace {

FilterSchedule schedule_within(const FilterDesign& design, Placement placement, const Limits& limits) {
  const Form form{design.filtering.shape, design.filtering.element};
  const Operand operand = operand_of(form, {}, "input");
  FilterSchedule schedule{
      describe(design), {placement, operand, operand}, {.precision = real_of(form.element)}};
  const std::vector<int> axes = axes_between(0, static_cast<int>(form.shape.size()));
  for (const Direction direction : {kApply, kAdjoint}) {
    const Stage stage{.form = form,
                      .start = operand.addressing(),
                      .end = operand.addressing(),
                      .passes = FilterPasses(design, direction, limits).around(axes, form)};
    const BufferPlan buffer_plan = plan_buffers({stage}, schedule.signature.constraints(direction));
    schedule.resources.make_room_for(buffer_plan);
    schedule.steps.at(index_of(direction)) =
        schedule.resources.add_passes(buffer_plan.stages.front().passes, limits);
  }
  schedule.memory = schedule.resources.memory(limits);
  schedule.memory.arrays =
      schedule.signature.array_bytes() + design.multiplier_bytes(whole(design.response.shape));
  return schedule;
}

}  // namespace

FilterSchedule make_filter_schedule(const FilterDesign& design, Placement placement, const Budget& budget,
                                    const Limits& limits) {
  FilterSchedule schedule;
  const std::string shortage =
      plan_within(budget, candidates_for(budget.terms), [&](const Candidate& candidate) {
        schedule = schedule_within(design, placement, candidate.adapt(limits, 0));
        return needs_of(schedule.signature, schedule.resources, schedule.memory);
      }).shortage;
  if (!shortage.empty()) fail<MemoryError>("A {} {}.", schedule.title, shortage);
  return schedule;
}

std::string describe(const FilterSchedule& schedule) {
  std::string text = fmt::format("{}, {}\n", schedule.title, name_of(schedule.signature.placement));
  for (const Direction direction : {kApply, kAdjoint}) {
    text += fmt::format("{}:\n", kFilterCalls.at(index_of(direction)));
    for (const std::size_t pass : schedule.steps.at(index_of(direction)))
      text += fmt::format("  {}\n", describe(schedule.resources, RunPass{pass}));
  }
  return text + fmt::format("memory: {}\n", describe(schedule.memory));
}

LocalFilter::LocalFilter(const Device& device, FilterSchedule schedule)
    : schedule_(std::move(schedule)), runner_(runner_for(device, schedule_.resources)) {}

void LocalFilter::run(const Call& call) const {
  runner_.call(call.stream, [&] {
    for (const std::size_t pass : schedule_.steps.at(index_of(call.direction))) runner_.run(pass, call);
  });
}

}  // namespace weft
