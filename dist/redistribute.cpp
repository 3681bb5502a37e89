#include <fmt/format.h>

#include <weftfft/redistribute.hpp>

#include "core/error_bound.hpp"
#include "core/text.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft {

Redistribute::Redistribute(const Device& device, MPI_Comm comm, const Redistribution& redistribution,
                           const RedistributeOptions& options) {
  const Communicator world = begin_making(comm);
  const Shape& shape = redistribution.shape;
  Request request{
      .problem = {.transform =
                      together(world, [&] { return checked({shape, {Kind::none}, redistribution.element}); }),
                  .is_redistribution = true,
                  .tolerance = together(world, [&] { return checked_tolerance(options.tolerance, {}); })},
      .terms = {options.memory_budget, options.arrays_allocated, options.host_budget, Residence::device,
                options.mode, options.workspace},
      .transport = options.transport};
  require_same(
      world,
      fmt::format("{} of {}, {}", format_shape(shape), name_of(redistribution.element), summary_of(request)),
      "array and options");
  Problem& problem = request.problem;
  problem.input_boxes = gather_boxes(world, redistribution.source_box, shape, Coverage::tiling, "source");
  problem.output_boxes = gather_boxes(world, redistribution.target_box, shape, Coverage::any, "target");
  job_ = start_job(device, comm, world, request);
}

detail::Job& detail::Job::of(const Redistribute& redistribute) { return *redistribute.job_; }

Redistribute::Redistribute(Redistribute&&) noexcept = default;
Redistribute& Redistribute::operator=(Redistribute&&) noexcept = default;
Redistribute::~Redistribute() = default;

void Redistribute::run(View source, View target, Stream stream) {
  job_->call(Direction::forward, stream, source, target);
}
void Redistribute::synchronize(Timeout timeout) { job_->synchronize(timeout); }
void Redistribute::close() { job_->close(); }

Transport Redistribute::transport() const { return job_->topology().transport(); }
Mode Redistribute::mode() const { return job_->graph().mode; }
MemoryUse Redistribute::memory() const { return job_->graph().memory; }
std::string Redistribute::report() const { return job_->report(); }

}  // namespace weft
