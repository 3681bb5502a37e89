#include <fmt/format.h>

#include <weftfft/plan.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/boxes.hpp"
#include "dist/transform_job.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

// All that the ranks must agree on.
std::string summary_of(const Transform& transform, const Options& options) {
  std::string text = fmt::format("{} of {}, norm {}, {}", describe(transform), name_of(transform.element),
                                 name_of(transform.norm), name_of(options.placement));
  if (options.grid) text += ", grid " + format_grid(*options.grid);
  if (options.transport) text += fmt::format(", transport {}", name_of(*options.transport));
  if (options.input_box) text += ", an input box";
  if (options.output_box) text += ", an output box";
  if (options.output_like_input) text += ", output like input";
  if (options.tune) text += ", tuning";
  if (options.residence == Residence::host) text += ", host arrays";
  if (options.mode) text += fmt::format(", mode {}", name_of(*options.mode));
  return text;
}

Problem agree_on_problem(const Communicator& world, const Transform& transform, const Options& options) {
  Problem problem{.transform = together(world, [&] { return checked(transform); }),
                  .placement = options.placement,
                  .output_like_input = options.output_like_input};
  require_same(world, summary_of(problem.transform, options), "transform and options");
  if (options.grid) check_grid(*options.grid, world.size());
  if (options.output_box && options.output_like_input) {
    fail<UsageError>("The options give an output box and ask for the input's. Choose one.");
  }
  if (options.input_box) {
    problem.input_boxes =
        gather_boxes(world, *options.input_box, problem.transform.shape, Coverage::tiling, "input");
  }
  if (options.output_box) {
    problem.output_boxes =
        gather_boxes(world, *options.output_box, output_shape(problem.transform), Coverage::tiling, "output");
  }
  return problem;
}

}  // namespace

Device device_for_rank(MPI_Comm comm, std::optional<Backend> backend) {
  const Communicator world(comm);
  const int local_rank = world.node().rank();
  return together(world, [&] {
    const std::vector<DeviceInfo> devices = usable_devices(backend);
    const DeviceInfo& mine = devices[local_rank % devices.size()];
    return Device(mine.backend, mine.index);
  });
}

Plan::Plan(const Device& device, MPI_Comm comm, const Transform& transform, const Options& options) {
  const Communicator world(comm);
  const Problem problem = agree_on_problem(world, transform, options);
  job_ = options.tune && options.residence == Residence::device
             ? start_tuned_transform(device, world, problem, options)
             : start_transform(device, world, problem, options, {options.transport});
  job_->accept_calls(comm);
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

const Box& Plan::input_box() const { return job_->schedule().input_box; }
const Box& Plan::output_box() const { return job_->schedule().output_box; }
Element Plan::input_element() const { return job_->schedule().signature.input.form.element; }
Element Plan::output_element() const { return job_->schedule().signature.output.form.element; }
Bytes Plan::capacity_bytes() const { return job_->schedule().signature.capacity(); }
Grid Plan::grid() const { return job_->schedule().decomposition.grid; }
Transport Plan::transport() const { return job_->topology().transport(); }
Mode Plan::mode() const { return job_->schedule().mode; }
MemoryUse Plan::memory() const { return job_->schedule().memory; }
std::string Plan::report() const { return job_->report(); }

}  // namespace weft
