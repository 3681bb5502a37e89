#include <weftfft/local_plan.hpp>

#include "core/box.hpp"
#include "core/host_memory.hpp"
#include "core/process_memory.hpp"
#include "device/device_state.hpp"
#include "local/piecewise/runner.hpp"
#include "local/planner/local_schedule.hpp"

namespace weft {

struct LocalPlan::State {
  State(const Device& device, const Transform& transform, const LocalOptions& options)
      : driver(driver_of(device)),
        schedule(plan_with(host_allowance(available_host_memory()),
                           [&](Bytes host_free) {
                             return make_local_schedule(transform, options, limits_of(device),
                                                        device.free_memory(), host_free);
                           })),
        runner(runner_for(device, schedule.resources, options.workspace)),
        piecewise_runner(device, schedule.resources, runner),
        input_box(whole(schedule.signature.input.form.shape)),
        output_box(whole(schedule.signature.output.form.shape)) {}

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { runner.settle(); }

  template <class... Arrays>
  void run(Direction direction, Stream stream, const Arrays&... arrays) const {
    const Call call = check_call(driver, schedule.signature, direction, arrays..., stream);
    runner.call(stream, [&] {
      for (const LocalStep& step : schedule.steps.at(index_of(direction))) piecewise_runner.run(step, call);
    });
  }

  const Driver& driver;
  LocalSchedule schedule;
  Runner runner;
  PiecewiseRunner piecewise_runner;
  Box input_box;
  Box output_box;
};

LocalPlan::LocalPlan(const Device& device, const Transform& transform, const LocalOptions& options)
    : state_(std::make_unique<State>(device, transform, options)) {}
LocalPlan::LocalPlan(LocalPlan&& other) noexcept = default;
LocalPlan& LocalPlan::operator=(LocalPlan&& other) noexcept = default;
LocalPlan::~LocalPlan() = default;

void LocalPlan::forward(View input, View output, Stream stream) {
  state_->run(Direction::forward, stream, input, output);
}
void LocalPlan::inverse(View output, View input, Stream stream) {
  state_->run(Direction::inverse, stream, output, input);
}
void LocalPlan::forward(View data, Stream stream) { state_->run(Direction::forward, stream, data); }
void LocalPlan::inverse(View data, Stream stream) { state_->run(Direction::inverse, stream, data); }
void LocalPlan::synchronize(Timeout timeout) { state_->runner.synchronize(timeout); }

const Box& LocalPlan::input_box() const { return state_->input_box; }
const Box& LocalPlan::output_box() const { return state_->output_box; }
Element LocalPlan::input_element() const { return state_->schedule.signature.input.form.element; }
Element LocalPlan::output_element() const { return state_->schedule.signature.output.form.element; }
const Layout& LocalPlan::input_layout() const { return state_->schedule.signature.input.layout; }
const Layout& LocalPlan::output_layout() const { return state_->schedule.signature.output.layout; }
Bytes LocalPlan::capacity_bytes() const { return state_->schedule.signature.capacity(); }
Mode LocalPlan::mode() const { return state_->schedule.mode; }
MemoryUse LocalPlan::memory() const { return state_->schedule.memory; }
std::string LocalPlan::report() const { return describe(state_->schedule); }

}  // namespace weft
