#include "cli/allocated_plan.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

HeldBox::HeldBox(Driver& driver, const View& values, Box box)
    : driver_(&driver), values_(values), box_(std::move(box)) {}

Address HeldBox::place_of(const Piece& piece) const {
  return address_of(values_.part(piece.first, piece.box.size()));
}

void HeldBox::write(const Piece& piece, std::span<const std::byte> values) const {
  if (values_.backend()) {
    driver_->upload({}, place_of(piece), values.data(), std::ssize(values));
    driver_->finish({});
  } else {
    std::ranges::copy(values, pointer_to(place_of(piece)));
  }
}

void HeldBox::read(const Piece& piece, std::span<std::byte> values) const {
  if (values_.backend()) {
    driver_->download({}, values.data(), place_of(piece), std::ssize(values));
    driver_->finish({});
  } else {
    std::copy_n(pointer_to(place_of(piece)), values.size(), values.data());
  }
}

AllocatedPlan::AllocatedPlan(const Communicator& comm, const Device& device, const Work& work,
                             const MachineFlags& machine, Progress& progress)
    : comm_(comm),
      guard_(comm),
      device_(device),
      budgets_(budgets_of(comm, device, machine.budgets)),
      tunes_(machine.tune) {
  progress.start("planning");
  const Request request =
      agreed_request(comm_, work.transform, options_for(work, machine, budgets_, comm.size()));
  job_ = start_job(device_, comm_.handle(), comm_, with_free_arrays(request, work));
  host_bytes_ = std::ranges::max(comm_.gather(job_->graph().memory.host_total()));
  buffers_ = buffers_within(budgets_.host - host_bytes_, work, comm.size());
  if (signature().residence == Residence::host) {
    progress.say(fmt::format("The volume {} streamed through the device from {} of host memory a rank.",
                             machine.mode ? "is" : "does not fit on the device, so it is",
                             format_bytes(host_bytes_ + buffers_.total)));
  }
  together(comm_, [&] {
    const Element element = signature().input.form.element;
    if (is_in_place()) return add_array(element, ceil_div(signature().capacity(), bytes_of(element)));
    add_array(element, job_->graph().input_box.size());
    add_array(signature().output.form.element, job_->graph().output_box.size());
  });
}

void AllocatedPlan::add_array(Element element, Index size) {
  arrays_.push_back(signature().residence == Residence::host
                        ? host_arrays_.emplace_back(device_, element, size).view()
                        : device_arrays_.emplace_back(device_, element, size).view());
}

HeldBox AllocatedPlan::input() const {
  return {driver_of(device_), arrays_.front(), job_->graph().input_box};
}

HeldBox AllocatedPlan::output() const {
  return {driver_of(device_), arrays_.back().as(signature().output.form.element), job_->graph().output_box};
}

void AllocatedPlan::run(Direction direction) {
  guard_.run([&] {
    job_->call(direction, {}, source(direction).view(), result(direction).view());
    job_->synchronize({});
  });
}

std::vector<Phase> AllocatedPlan::profile(Direction direction) {
  std::vector<Phase> steps;
  guard_.run([&] { steps = job_->profile(direction, source(direction).view(), result(direction).view()); });
  return steps;
}

Setup AllocatedPlan::setup() const {
  Setup setup{.device = device_.info(),
              .ranks = comm_.size(),
              .ranks_on_device = budgets_.ranks_on_device,
              .grid = job_->decomposition().grid,
              .tuned = tunes_ && signature().residence == Residence::device,
              .placement = signature().placement,
              .mode = job_->graph().mode,
              .memory = std::ranges::max(comm_.gather(job_->graph().memory), {}, &MemoryUse::device_total),
              .buffer_bytes = buffers_.total,
              .host_bytes = host_bytes_ + buffers_.total,
              .report = job_->report()};
  setup.take_transports(job_->topology());
  return setup;
}

}  // namespace weft::cli
