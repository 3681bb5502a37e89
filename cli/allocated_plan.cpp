#include "cli/allocated_plan.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

void HeldBox::write(const Piece& piece, std::span<const std::byte> values) const {
  const Address place = address_of(view.part(piece.first, piece.box.size()));
  if (view.backend()) {
    driver.upload({}, place, values.data(), std::ssize(values));
    driver.finish({});
  } else {
    std::ranges::copy(values, pointer_to(place));
  }
}

void HeldBox::read(const Piece& piece, std::span<std::byte> values) const {
  const Address place = address_of(view.part(piece.first, piece.box.size()));
  if (view.backend()) {
    driver.download({}, values.data(), place, std::ssize(values));
    driver.finish({});
  } else {
    std::copy_n(pointer_to(place), values.size(), values.data());
  }
}

void HeldBox::for_each_piece(const PieceSource& work) const {
  together(comm, [&] {
    const Bytes element_bytes = bytes_of(view.element());
    const Pieces pieces(box, piece_bytes / element_bytes);
    std::vector<std::byte> buffer(pieces.largest() * element_bytes);
    for (Index i = 0; i < pieces.count(); ++i) {
      const Piece piece = pieces.at(i);
      work(piece, std::span(buffer).first(piece.box.size() * element_bytes));
    }
  });
}

AllocatedPlan::AllocatedPlan(const Communicator& comm, const Device& device, const Work& work,
                             const MachineFlags& machine, Progress& progress)
    : comm_(comm), guard_(comm), device_(device) {
  const Budgets budgets = budgets_of(comm, device, machine.budgets);
  progress.start("planning");
  const Request request =
      agreed_request(comm, work.transform, options_for(work, machine, budgets, comm.size()));
  job_ = start_job(device, comm.handle(), comm, with_free_arrays(request, work));

  const Graph& graph = job_->graph();
  const bool is_on_host = signature().residence == Residence::host;
  const Bytes host_bytes = std::ranges::max(comm.gather(graph.memory.host_total()));
  const Buffers buffers = buffers_within(budgets.host - host_bytes, work, comm.size());
  setup_ = {.device = device.info(),
            .ranks = comm.size(),
            .ranks_on_device = budgets.ranks_on_device,
            .grid = job_->decomposition().grid,
            .topology = job_->topology(),
            .tuned = machine.tune && !is_on_host,
            .placement = signature().placement,
            .mode = graph.mode,
            .memory = std::ranges::max(comm.gather(graph.memory), {}, &MemoryUse::device_total),
            .buffers = buffers,
            .host_bytes = host_bytes + buffers.total,
            .report = job_->report(),
            .tolerance = machine.tolerance,
            .wire_bits = wire_bits_in(graph.call(Direction::forward).phases)};
  Bytes sent = 0;
  for (const Phase& step : graph.call(Direction::forward).phases) sent += step.is_exchange ? step.bytes : 0;
  for (const Bytes each : comm.gather(sent)) setup_.bytes_sent += each;
  if (is_on_host) {
    progress.say(fmt::format("The volume {} streamed through the device from {} of host memory a rank.",
                             machine.mode ? "is" : "does not fit on the device, so it is",
                             format_bytes(setup_.host_bytes)));
  }
  together(comm, [&] {
    const Element element = signature().input.form.element;
    if (is_in_place()) return add_array(element, ceil_div(signature().capacity(), bytes_of(element)));
    add_array(element, graph.input_box.size());
    add_array(signature().output.form.element, graph.output_box.size());
  });
}

void AllocatedPlan::add_array(Element element, Index size) {
  arrays_.push_back(signature().residence == Residence::host
                        ? host_arrays_.emplace_back(device_, element, size).view()
                        : device_arrays_.emplace_back(device_, element, size).view());
}

HeldBox AllocatedPlan::source(Direction direction) const {
  const bool is_input = direction == Direction::forward;
  const View view = is_input ? arrays_.front() : arrays_.back().as(signature().output.form.element);
  const Box& box = is_input ? job_->graph().input_box : job_->graph().output_box;
  return {comm_, driver_of(device_), view, box, setup_.buffers.piece};
}

void AllocatedPlan::run(Direction direction) {
  guard_.run([&] {
    job_->call(direction, {}, source(direction).view, result(direction).view);
    job_->synchronize({});
  });
}

std::vector<Phase> AllocatedPlan::profile(Direction direction) {
  std::vector<Phase> steps;
  guard_.run([&] { steps = job_->profile(direction, source(direction).view, result(direction).view); });
  return steps;
}

}  // namespace weft::cli
