#include <weftfft/local_plan.hpp>

#include "core/host_memory.hpp"
#include "device/device_state.hpp"
#include "graph/local_tuning.hpp"
#include "graph/space.hpp"
#include "graph/transform_calls.hpp"

namespace weft {

struct LocalPlan::State {
  State(const Device& open, const Transform& complete, std::unique_ptr<LocalJob> started)
      : device(open), transform(complete), job(std::move(started)), calls(driver_of(device), job->graph()) {}

  void call(const TransformCall& request) const { job->run(calls.check(request, calls.parameters())); }
  [[nodiscard]] const Graph& graph() const { return job->graph(); }

  Device device;
  Transform transform;
  std::unique_ptr<LocalJob> job;
  detail::TransformCalls calls;
};

LocalPlan::LocalPlan(const Device& device, const Transform& transform, const LocalOptions& options) {
  const Bytes free = device.free_memory();
  const HostAllowance host = host_allowance(available_host_memory());
  const LocalRequest request{
      .plan = [&](const Limits& limits) { return transform_graph(transform, options, limits, free, host); },
      .terms = terms_of(options),
      .workspace = options.workspace,
      .tune = options.tune};
  state_ = std::make_unique<State>(device, checked(transform), start_local_job(device, request));
}

LocalPlan::LocalPlan(LocalPlan&& other) noexcept = default;
LocalPlan& LocalPlan::operator=(LocalPlan&& other) noexcept = default;
LocalPlan::~LocalPlan() = default;

void LocalPlan::forward(View input, View output, Stream stream) {
  state_->call({Direction::forward, {&input, 1}, std::span(&output, 1), stream});
}
void LocalPlan::inverse(View output, View input, Stream stream) {
  state_->call({Direction::inverse, {&output, 1}, std::span(&input, 1), stream});
}
void LocalPlan::forward(View data, Stream stream) {
  state_->call({Direction::forward, {&data, 1}, {}, stream});
}
void LocalPlan::inverse(View data, Stream stream) {
  state_->call({Direction::inverse, {&data, 1}, {}, stream});
}
void LocalPlan::forward_fields(const std::vector<View>& inputs, const std::vector<View>& outputs,
                               Stream stream) {
  state_->call({Direction::forward, inputs, outputs, stream});
}
void LocalPlan::inverse_fields(const std::vector<View>& outputs, const std::vector<View>& inputs,
                               Stream stream) {
  state_->call({Direction::inverse, outputs, inputs, stream});
}
void LocalPlan::forward_adjoint(View output, View input, Stream stream) {
  state_->call({Direction::inverse, {&output, 1}, std::span(&input, 1), stream, true});
}
void LocalPlan::inverse_adjoint(View input, View output, Stream stream) {
  state_->call({Direction::forward, {&input, 1}, std::span(&output, 1), stream, true});
}
void LocalPlan::set(std::string_view parameter, double value) { state_->calls.set(parameter, value); }
void LocalPlan::set_array(std::string_view name, View array) { state_->calls.set_array(name, array); }
void LocalPlan::synchronize(Timeout timeout) { state_->job->synchronize(timeout); }
void LocalPlan::close() { state_->job->close(); }

const Box& LocalPlan::input_box() const { return state_->graph().input_box; }
const Box& LocalPlan::output_box() const { return state_->graph().output_box; }
Element LocalPlan::input_element() const { return state_->graph().signature.input.form.element; }
Element LocalPlan::output_element() const { return state_->graph().signature.output.form.element; }
Space LocalPlan::space() const { return {state_->transform.shape, input_element()}; }
Space LocalPlan::spectrum() const {
  return detail::SpaceState{spectrum_domain(state_->transform, output_box())}.wrap();
}
std::vector<double> LocalPlan::frequencies(int axis, double spacing) const {
  return frequencies_in(state_->transform, output_box(), axis, spacing);
}
const Layout& LocalPlan::input_layout() const { return state_->graph().signature.input.layout; }
const Layout& LocalPlan::output_layout() const { return state_->graph().signature.output.layout; }
Bytes LocalPlan::capacity_bytes() const { return state_->graph().signature.capacity(); }
Mode LocalPlan::mode() const { return state_->graph().mode; }
MemoryUse LocalPlan::memory() const { return state_->graph().memory; }
std::string LocalPlan::report() const { return state_->job->report(); }

}  // namespace weft
