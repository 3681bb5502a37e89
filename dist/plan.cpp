#include <fmt/format.h>

#include <weftfft/plan.hpp>

#include "device/device_state.hpp"
#include "dist/mpi_ranks.hpp"
#include "dist/tuning.hpp"
#include "graph/space.hpp"
#include "graph/transform_calls.hpp"
#include "transpose/agreement.hpp"

namespace weft {

namespace {

void run(detail::Job& job, const detail::TransformCalls& calls, const TransformCall& request) {
  const Parameters parameters = calls.parameters();
  std::string terms = describe(parameters, job.graph().resources.precision);
  if (request.sources.size() != 1)
    terms += fmt::format("{}{} fields", terms.empty() ? "" : ", and ", request.sources.size());
  job.call_with(request.direction, [&] { return calls.check(request, parameters); }, {request.name(), terms});
}

}  // namespace

Plan::Plan(const Device& device, MPI_Comm comm, const Transform& transform, const Options& options) {
  const Communicator world = begin_making(comm);
  job_ = start_job(device, comm, world, agreed_request(world, transform, options));
  calls_ = std::make_unique<detail::TransformCalls>(driver_of(device), job_->graph());
}

Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::forward(View input, View output, Stream stream) {
  run(*job_, *calls_, {Direction::forward, {&input, 1}, std::span(&output, 1), stream});
}
void Plan::inverse(View output, View input, Stream stream) {
  run(*job_, *calls_, {Direction::inverse, {&output, 1}, std::span(&input, 1), stream});
}
void Plan::forward(View data, Stream stream) {
  run(*job_, *calls_, {Direction::forward, {&data, 1}, {}, stream});
}
void Plan::inverse(View data, Stream stream) {
  run(*job_, *calls_, {Direction::inverse, {&data, 1}, {}, stream});
}
void Plan::forward_fields(const std::vector<View>& inputs, const std::vector<View>& outputs, Stream stream) {
  run(*job_, *calls_, {Direction::forward, inputs, outputs, stream});
}
void Plan::inverse_fields(const std::vector<View>& outputs, const std::vector<View>& inputs, Stream stream) {
  run(*job_, *calls_, {Direction::inverse, outputs, inputs, stream});
}
void Plan::forward_adjoint(View output, View input, Stream stream) {
  run(*job_, *calls_, {Direction::inverse, {&output, 1}, std::span(&input, 1), stream, true});
}
void Plan::inverse_adjoint(View input, View output, Stream stream) {
  run(*job_, *calls_, {Direction::forward, {&input, 1}, std::span(&output, 1), stream, true});
}
void Plan::set(std::string_view parameter, double value) { calls_->set(parameter, value); }
void Plan::set_array(std::string_view name, View array) { calls_->set_array(name, array); }
void Plan::synchronize(Timeout timeout) { job_->synchronize(timeout); }
void Plan::close() { job_->close(); }

const Box& Plan::input_box() const { return job_->graph().input_box; }
const Box& Plan::output_box() const { return job_->graph().output_box; }
Element Plan::input_element() const { return job_->graph().signature.input.form.element; }
Element Plan::output_element() const { return job_->graph().signature.output.form.element; }
Space Plan::space() const {
  return space_among(job_->agreement().order(), {job_->transform().shape, input_box(), input_element()});
}
Space Plan::spectrum() const {
  return space_among(job_->agreement().order(), spectrum_domain(job_->transform(), output_box()));
}
std::vector<double> Plan::frequencies(int axis, double spacing) const {
  return frequencies_in(job_->transform(), output_box(), axis, spacing);
}
Bytes Plan::capacity_bytes() const { return job_->graph().signature.capacity(); }
Grid Plan::grid() const { return job_->decomposition().grid; }
Transport Plan::transport() const { return job_->topology().transport(); }
Mode Plan::mode() const { return job_->graph().mode; }
MemoryUse Plan::memory() const { return job_->graph().memory; }
std::string Plan::report() const { return job_->report(); }

}  // namespace weft
