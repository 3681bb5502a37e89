#include "cli/allocated_plan.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/job.hpp"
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
    : comm_(comm), guard_(comm), device_(device), budgets_(budgets_of(comm, device, machine.budgets)) {
  progress.start("planning");
  options_ = first_that_fits(
      candidate_options(work, machine, budgets_, comm.size()),
      [&](const Options& candidate) { plan_.emplace(device_, comm_.handle(), work.transform, candidate); });
  host_bytes_ = std::ranges::max(comm_.gather(plan_->memory().host_total()));
  buffers_ = buffers_within(budgets_.host - host_bytes_, work, comm.size());
  if (options_.residence == Residence::host) {
    progress.say(fmt::format("The volume {} streamed through the device from {} of host memory a rank.",
                             machine.mode ? "is" : "does not fit on the device, so it is",
                             format_bytes(host_bytes_ + buffers_.total)));
  }
  together(comm_, [&] {
    const Element element = plan_->input_element();
    if (is_in_place()) return add_array(element, ceil_div(plan_->capacity_bytes(), bytes_of(element)));
    add_array(element, plan_->input_box().size());
    add_array(plan_->output_element(), plan_->output_box().size());
  });
}

void AllocatedPlan::add_array(Element element, Index size) {
  arrays_.push_back(options_.residence == Residence::host
                        ? host_arrays_.emplace_back(device_, element, size).view()
                        : device_arrays_.emplace_back(device_, element, size).view());
}

HeldBox AllocatedPlan::input() const { return {driver_of(device_), arrays_.front(), plan_->input_box()}; }

HeldBox AllocatedPlan::output() const {
  return {driver_of(device_), arrays_.back().as(plan_->output_element()), plan_->output_box()};
}

void AllocatedPlan::run(Direction direction) {
  const View& input = arrays_.front();
  const View& output = arrays_.back();
  guard_.run([&] {
    if (direction == Direction::forward) {
      is_in_place() ? plan_->forward(input) : plan_->forward(input, output);
    } else {
      is_in_place() ? plan_->inverse(output) : plan_->inverse(output, input);
    }
    plan_->synchronize();
  });
}

std::vector<Phase> AllocatedPlan::profile(Direction direction) {
  std::vector<Phase> steps;
  guard_.run([&] {
    steps = detail::Job::of(*plan_).profile(direction, source(direction).view(), result(direction).view());
  });
  return steps;
}

Setup AllocatedPlan::setup() const {
  Setup setup{.device = device_.info(),
              .ranks = comm_.size(),
              .ranks_on_device = budgets_.ranks_on_device,
              .grid = plan_->grid(),
              .tuned = options_.tune && options_.residence == Residence::device,
              .placement = options_.placement,
              .mode = plan_->mode(),
              .memory = std::ranges::max(comm_.gather(plan_->memory()), {}, &MemoryUse::device_total),
              .buffer_bytes = buffers_.total,
              .host_bytes = host_bytes_ + buffers_.total,
              .report = plan_->report()};
  setup.take_transports(detail::Job::of(*plan_).topology());
  return setup;
}

}  // namespace weft::cli
