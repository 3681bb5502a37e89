#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weftfft/redistribute.hpp>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/error_bound.hpp"
#include "core/text.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// Collective. So many that no rank's round is larger than its arrays, or 0 if the target boxes tile the
// array.
Index summing_rounds(const Communicator& world, const Problem& problem) {
  const Box& source = problem.input_boxes[world.rank()];
  const Box& target = problem.output_boxes[world.rank()];
  if (world.all(!failure_of(
          [&] { check_tiling(problem.output_boxes, world.rank(), problem.transform.shape, "target"); })))
    return 0;
  Index moved = target.size();
  for (const Box& other : problem.output_boxes) moved += intersection(source, other).size();
  Index rounds = std::max<Index>(1, ceil_div(moved, std::max({source.size(), target.size(), Index{1}})));
  world.maximize({&rounds, 1});
  return rounds;
}

}  // namespace

Redistribute::Redistribute(const Device& device, MPI_Comm comm, const Redistribution& redistribution,
                           const RedistributeOptions& options) {
  const Communicator world = begin_making(comm);
  const Shape& shape = redistribution.shape;
  Request request{
      .problem = {.transform =
                      together(world, [&] { return checked({shape, {Kind::none}, redistribution.element}); }),
                  .is_redistribution = true,
                  .tolerance = together(world, [&] { return checked_tolerance(options.tolerance, {}); }),
                  .input_order = redistribution.source_order,
                  .output_order = redistribution.target_order},
      .terms = {options.memory_budget, options.arrays_allocated, options.host_budget, Residence::device,
                options.mode, options.workspace},
      .transport = options.transport};
  require_same(world,
               fmt::format("{} of {} in the orders ({}) and ({}), {}", format_shape(shape),
                           name_of(redistribution.element), fmt::join(redistribution.source_order, ","),
                           fmt::join(redistribution.target_order, ","), summary_of(request)),
               "array and options");
  Problem& problem = request.problem;
  problem.input_boxes = gather_boxes(world, redistribution.source_box, shape, Coverage::tiling, "source");
  problem.output_boxes = gather_boxes(world, redistribution.target_box, shape, Coverage::any, "target");
  problem.summing_rounds = summing_rounds(world, problem);
  job_ = start_job(device, comm, world, request);
}

detail::Job& detail::Job::of(const Redistribute& redistribute) { return *redistribute.job_; }

Redistribute::Redistribute(Redistribute&&) noexcept = default;
Redistribute& Redistribute::operator=(Redistribute&&) noexcept = default;
Redistribute::~Redistribute() = default;

void Redistribute::run(View source, View target, Stream stream) {
  job_->call(Direction::forward, stream, source, target);
}
void Redistribute::adjoint(View target, View source, Stream stream) {
  job_->call(Direction::inverse, stream, target, source);
}
void Redistribute::synchronize(Timeout timeout) { job_->synchronize(timeout); }
void Redistribute::close() { job_->close(); }

Transport Redistribute::transport() const { return job_->topology().transport(); }
Mode Redistribute::mode() const { return job_->graph().mode; }
MemoryUse Redistribute::memory() const { return job_->graph().memory; }
std::string Redistribute::report() const { return job_->report(); }

}  // namespace weft
