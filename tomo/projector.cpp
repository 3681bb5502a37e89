#include "tomo/projector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/host_memory.hpp"
#include "device/digest.hpp"
#include "dist/rank_budget.hpp"
#include "local/call.hpp"
#include "local/planner/resources.hpp"
#include "tomo/checks.hpp"
#include "tomo/plane_projector.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

bool has_one_slice_for_each_row(const Geometry& geometry) {
  return geometry.tilt == 0 && height_of(geometry) == geometry.rows;
}

// The fewest batches that fit, made as even as they can be.
SliceBatch batch_within(const Geometry& geometry, const Limits& limits, Bytes budget) {
  check(geometry);
  SliceBatch batch{Gridding(geometry)};
  for (Index most = kMostSlices; most > 0; --most) {
    batch.slices = ceil_div(geometry.rows, ceil_div(geometry.rows, most));
    if (batch.largest_buffer() <= limits.largest_allocation && batch.bytes(limits) <= budget) break;
  }
  return batch;
}

Budget lone_budget(const Device& device, std::optional<Bytes> budget, Residence residence) {
  return budget_of({.memory_budget = budget, .residence = residence}, usable_bytes(device, budget),
                   host_allowance(available_host_memory()), limits_of(device));
}

std::string describe(const Geometry& geometry, const ProjectorOptions& options) {
  return fmt::format(
      "{} about column {}, from the {}, with the angles {}", PlanePlan(geometry, 1).title(),
      axis_column(geometry), options.residence == Residence::host ? "host" : "device",
      digest(fmt::format("{} {}", geometry.tilt, digest(std::as_bytes(std::span(geometry.angles))))));
}

}  // namespace

struct Projector::State {
  State(Device on, Communicator ranks, Residence of_arrays)
      : device(std::move(on)), world(std::move(ranks)), residence(of_arrays) {}

  void start_planes(MPI_Comm comm, const Geometry& geometry, const Budget& budget,
                    std::optional<Transport> transport) {
    planes.emplace(device, comm, world, geometry, budget, transport);
    slice_box = planes->plan().slice_box(world.rank());
    sinogram_box = planes->plan().sinogram_box(world.rank());
    agreement.emplace(comm == MPI_COMM_NULL ? nullptr : CallOrder::of(comm), world, planes->plan().title());
  }

  // Projects if the slices are read, and else back-projects.
  void run(const View& slices, const View& sinograms, Access to_slices, Stream stream) {
    const bool projects = to_slices == Access::read;
    Address volume;
    Address scan;
    const auto check_arrays = [&] {
      driver_of(device).check_stream(stream);
      if (residence == Residence::host)
        refuse_capture(driver_of(device), stream, "it waits for its host arrays");
      const CheckedArray images =
          checked_array(device, slices, "slices", to_slices, slice_box.size(), f32, residence);
      const CheckedArray projections =
          checked_array(device, sinograms, "sinograms", projects ? Access::write : Access::read,
                        sinogram_box.size(), f32, residence);
      check_apart(images, projections);
      std::tie(volume, scan) = std::pair(images.address, projections.address);
    };
    agreement.value().run({projects ? "project" : "back_project"}, check_arrays, [] {});
    if (!planes) return run_slices(volume, scan, projects, stream);
    projects ? planes->project(volume, scan, stream) : planes->back_project(scan, volume, stream);
  }

  void run_slices(Address volume, Address scan, bool projects, Stream stream) {
    const Index rows = slice_box.shape[0];
    const Index area = slice_box.size() / rows;
    const Index columns = sinogram_box.shape[2];
    SliceGridder& all = gridder.value();
    all.kernels().begin(stream);
    for (Index row = 0; row < rows; row += all.batch().slices) {
      const Bytes skipped = row * Bytes{sizeof(float)};
      const SliceGridder::Arrays arrays{volume + skipped * area,  area,
                                        scan + skipped * columns, columns,
                                        rows * columns,           std::min(all.batch().slices, rows - row)};
      projects ? all.project(arrays, stream) : all.back_project(arrays, stream);
    }
    all.kernels().end(stream);
  }

  Device device;
  Communicator world;
  Residence residence;
  Box slice_box;
  Box sinogram_box;
  std::optional<CallAgreement> agreement;
  /// One of these two.
  std::optional<SliceGridder> gridder;
  std::optional<PlaneProjector> planes;
};

Bytes Projector::device_bytes(const Device& device, const Geometry& geometry, std::optional<Bytes> budget) {
  const Limits& limits = limits_of(device);
  const Bytes room = budget.value_or(kAnyBytes);
  if (has_one_slice_for_each_row(geometry)) return batch_within(geometry, limits, room).bytes(limits);
  const Budget stated{.terms = {room},
                      .device_free = room,
                      .host_free = kAnyBytes,
                      .largest_allocation = limits.largest_allocation};
  return plan_planes(geometry, 1, stated, limits).needs(limits).memory.device_total();
}

Projector::Projector(const Device& device, const Geometry& geometry, std::optional<Bytes> budget,
                     Residence residence)
    : state_(std::make_shared<State>(device, Communicator(), residence)) {
  if (residence == Residence::host || !has_one_slice_for_each_row(geometry)) {
    state_->start_planes(MPI_COMM_NULL, geometry, lone_budget(device, budget, residence), {});
    return;
  }
  const Limits& limits = limits_of(device);
  const SliceBatch batch = batch_within(geometry, limits, usable_bytes(device, budget));
  check_budget(device, "projector", batch.bytes(limits), budget);
  state_->gridder.emplace(device, batch, geometry.angles);
  state_->slice_box = whole({geometry.rows, batch.gridding.width, batch.gridding.width});
  state_->sinogram_box = whole({batch.gridding.angles, geometry.rows, geometry.columns});
  state_->agreement.emplace(nullptr, state_->world, "projector");
}

Projector::Projector(const Device& device, MPI_Comm comm, const Geometry& geometry,
                     const ProjectorOptions& options)
    : state_(std::make_shared<State>(device, begin_making(comm), options.residence)) {
  const Communicator& world = state_->world;
  together(world, [&] {
    check(geometry);
    for (const std::optional<Bytes> budget : {options.budget, options.host_budget})
      usable_bytes(device, budget);
  });
  require_same(world, describe(geometry, options), "geometry and options");
  Budget budget = rank_budget(
      world, Locality(world, driver_of(device)), device,
      {.memory_budget = options.budget, .host_budget = options.host_budget, .residence = options.residence});
  budget.device_free -= driver_reserve(limits_of(device));
  state_->start_planes(comm, geometry, budget, options.transport);
}

void Projector::project(View slices, View sinograms, Stream stream) {
  state_of(state_).run(slices, sinograms, Access::read, stream);
}

void Projector::back_project(View sinograms, View slices, Stream stream) {
  state_of(state_).run(slices, sinograms, Access::write, stream);
}

const Box& Projector::slice_box() const { return state_of(state_).slice_box; }
const Box& Projector::sinogram_box() const { return state_of(state_).sinogram_box; }

MemoryUse Projector::memory() const {
  const State& state = state_of(state_);
  if (state.planes) return state.planes->memory();
  return {.workspace = state.gridder.value().batch().bytes(limits_of(state.device))};
}

CallAgreement& ProjectorAccess::agreement_of(const Projector& projector) {
  return state_of(projector.state_).agreement.value();
}

}  // namespace weft::tomo
