#include <weftfft/local_plan.hpp>

#include "core/host_memory.hpp"
#include "device/device_state.hpp"
#include "graph/local_graph.hpp"

namespace weft {

struct LocalPlan::State : LocalJob {
  State(const Device& open, Graph chosen, const LocalOptions& options)
      : LocalJob(open, std::move(chosen), options.workspace), device(open) {}

  template <class... Arrays>
  void call(Direction direction, Stream stream, const Arrays&... arrays) const {
    run(check_call(driver_of(device), graph().signature, direction, arrays..., stream));
  }

  Device device;
};

LocalPlan::LocalPlan(const Device& device, const Transform& transform, const LocalOptions& options) {
  Graph graph = transform_graph(transform, options, limits_of(device), device.free_memory(),
                                host_allowance(available_host_memory()));
  state_ = std::make_unique<State>(device, std::move(graph), options);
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
void LocalPlan::synchronize(Timeout timeout) { state_->synchronize(timeout); }
void LocalPlan::close() { state_->close(); }

const Box& LocalPlan::input_box() const { return state_->graph().input_box; }
const Box& LocalPlan::output_box() const { return state_->graph().output_box; }
Element LocalPlan::input_element() const { return state_->graph().signature.input.form.element; }
Element LocalPlan::output_element() const { return state_->graph().signature.output.form.element; }
const Layout& LocalPlan::input_layout() const { return state_->graph().signature.input.layout; }
const Layout& LocalPlan::output_layout() const { return state_->graph().signature.output.layout; }
Bytes LocalPlan::capacity_bytes() const { return state_->graph().signature.capacity(); }
Mode LocalPlan::mode() const { return state_->graph().mode; }
MemoryUse LocalPlan::memory() const { return state_->graph().memory; }
std::string LocalPlan::report() const { return describe(state_->graph()); }

}  // namespace weft
