#include <weftfft/local_plan.hpp>

#include "core/host_memory.hpp"
#include "device/device_state.hpp"
#include "graph/local_tuning.hpp"

namespace weft {

struct LocalPlan::State {
  template <class... Arrays>
  void call(Direction direction, Stream stream, const Arrays&... arrays) const {
    job->run(check_call(driver_of(device), graph().signature, direction, arrays..., stream));
  }
  [[nodiscard]] const Graph& graph() const { return job->graph(); }

  Device device;
  std::unique_ptr<LocalJob> job;
};

LocalPlan::LocalPlan(const Device& device, const Transform& transform, const LocalOptions& options) {
  const Bytes free = device.free_memory();
  const HostAllowance host = host_allowance(available_host_memory());
  const LocalRequest request{
      .plan = [&](const Limits& limits) { return transform_graph(transform, options, limits, free, host); },
      .terms = terms_of(options),
      .workspace = options.workspace,
      .tune = options.tune};
  state_ = std::make_unique<State>(State{device, start_local_job(device, request)});
}

LocalPlan::LocalPlan(LocalPlan&& other) noexcept = default;
LocalPlan& LocalPlan::operator=(LocalPlan&& other) noexcept = default;
LocalPlan::~LocalPlan() = default;

void LocalPlan::forward(View input, View output, Stream stream) {
  state_->call(Direction::forward, stream, input, output);
}
void LocalPlan::inverse(View output, View input, Stream stream) {
  state_->call(Direction::inverse, stream, output, input);
}
void LocalPlan::forward(View data, Stream stream) { state_->call(Direction::forward, stream, data); }
void LocalPlan::inverse(View data, Stream stream) { state_->call(Direction::inverse, stream, data); }
void LocalPlan::synchronize(Timeout timeout) { state_->job->synchronize(timeout); }
void LocalPlan::close() { state_->job->close(); }

const Box& LocalPlan::input_box() const { return state_->graph().input_box; }
const Box& LocalPlan::output_box() const { return state_->graph().output_box; }
Element LocalPlan::input_element() const { return state_->graph().signature.input.form.element; }
Element LocalPlan::output_element() const { return state_->graph().signature.output.form.element; }
const Layout& LocalPlan::input_layout() const { return state_->graph().signature.input.layout; }
const Layout& LocalPlan::output_layout() const { return state_->graph().signature.output.layout; }
Bytes LocalPlan::capacity_bytes() const { return state_->graph().signature.capacity(); }
Mode LocalPlan::mode() const { return state_->graph().mode; }
MemoryUse LocalPlan::memory() const { return state_->graph().memory; }
std::string LocalPlan::report() const { return state_->job->report(); }

}  // namespace weft
