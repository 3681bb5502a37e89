#include <weftfft/plan.hpp>

#include "device/device_state.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft {

Plan::Plan(const Device& device, MPI_Comm comm, const Transform& transform, const Options& options) {
  const Communicator world = begin_making(comm);
  job_ = start_job(device, comm, world, agreed_request(world, transform, options));
}

Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::forward(View input, View output, Stream stream) {
  job_->call(Direction::forward, stream, input, output);
}
void Plan::inverse(View output, View input, Stream stream) {
  job_->call(Direction::inverse, stream, output, input);
}
void Plan::forward(View data, Stream stream) { job_->call(Direction::forward, stream, data); }
void Plan::inverse(View data, Stream stream) { job_->call(Direction::inverse, stream, data); }
void Plan::synchronize(Timeout timeout) { job_->synchronize(timeout); }
void Plan::close() { job_->close(); }

const Box& Plan::input_box() const { return job_->graph().input_box; }
const Box& Plan::output_box() const { return job_->graph().output_box; }
Element Plan::input_element() const { return job_->graph().signature.input.form.element; }
Element Plan::output_element() const { return job_->graph().signature.output.form.element; }
Bytes Plan::capacity_bytes() const { return job_->graph().signature.capacity(); }
Grid Plan::grid() const { return job_->decomposition().grid; }
Transport Plan::transport() const { return job_->topology().transport(); }
Mode Plan::mode() const { return job_->graph().mode; }
MemoryUse Plan::memory() const { return job_->graph().memory; }
std::string Plan::report() const { return job_->report(); }

}  // namespace weft
