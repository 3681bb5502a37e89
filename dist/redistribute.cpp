#include <fmt/format.h>

#include <weftfft/redistribute.hpp>

#include "core/text.hpp"
#include "dist/boxes.hpp"
#include "dist/job.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {

Redistribute::Redistribute(const Device& device, MPI_Comm comm, const Redistribution& redistribution,
                           const RedistributeOptions& options) {
  const Communicator world(comm);
  const Shape& shape = redistribution.shape;
  Problem problem{together(world, [&] { return checked({shape, {Kind::none}, redistribution.element}); })};
  require_same(
      world,
      fmt::format("{} of {}, transport {}, mode {}", format_shape(shape), name_of(redistribution.element),
                  options.transport ? name_of(*options.transport) : "any",
                  options.mode ? name_of(*options.mode) : "any"),
      "array and options");
  problem.input_boxes = gather_boxes(world, redistribution.source_box, shape, Coverage::tiling, "source");
  problem.output_boxes = gather_boxes(world, redistribution.target_box, shape, Coverage::any, "target");
  const auto plan = [&](const Topology& topology, int rank, const Limits& limits,
                        const Candidate& candidate) {
    return make_redistribution_schedule(problem, topology, rank, limits, candidate);
  };
  const JobRequest request{{options.memory_budget, options.arrays_allocated, options.host_budget,
                            Residence::device, options.mode, options.workspace},
                           options.transport,
                           plan};
  job_ = detail::Job::start(device, world, request);
  job_->accept_calls(comm);
}

detail::Job& detail::Job::of(const Redistribute& redistribute) { return *redistribute.job_; }

Redistribute::Redistribute(Redistribute&&) noexcept = default;
Redistribute& Redistribute::operator=(Redistribute&&) noexcept = default;
Redistribute::~Redistribute() = default;

void Redistribute::run(View source, View target, Stream stream) {
  job_->call(Direction::forward, stream, source, target);
}
void Redistribute::synchronize(Timeout timeout) { job_->synchronize(timeout); }

Transport Redistribute::transport() const { return job_->topology().transport(); }
Mode Redistribute::mode() const { return job_->schedule().mode; }
MemoryUse Redistribute::memory() const { return job_->schedule().memory; }
std::string Redistribute::report() const { return job_->report(); }

}  // namespace weft
