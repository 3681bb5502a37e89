#include "tomo/pipeline/tilted_volume.hpp"

#include <cstring>

#include "core/stopwatch.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

Budget projector_budget(const Geometry& geometry, int ranks, const Footprint& room, const Limits& limits) {
  check(geometry);
  const Bytes host = std::max<Bytes>(1, room.host - PlanePlan(geometry, ranks).array_bytes());
  const Bytes device = std::max<Bytes>(1, room.device);
  return {.terms = {.memory_budget = device, .host_budget = host, .residence = Residence::host},
          .device_free = device,
          .host_free = host,
          .largest_allocation = limits.largest_allocation,
          .device_sharers = 1};
}

}  // namespace

TiltedLayout::TiltedLayout(const Geometry& geometry, int ranks, const Footprint& room,
                           const Footprint& reserve, const Limits& limits)
    : budget(projector_budget(geometry, ranks, room - reserve, limits)),
      plan(plan_planes(geometry, ranks, budget, limits)) {
  const MemoryUse use = plan.needs(limits).memory;
  footprint = reserve + Footprint{use.device_total(), use.host_total() + plan.array_bytes()};
  require_room(footprint, room, {std::ssize(geometry.angles), geometry.rows, geometry.columns},
               "With a tilt, a device holds a few planes and their exchange. A host holds its share of the "
               "projections and of the volume, and of the planes that the devices cannot. More nodes or a "
               "lower --height make that share smaller.");
  check_fits(plan, budget, limits);
}

TiltedVolume::TiltedVolume(const Communicator& comm, const Device& device, Geometry geometry,
                           TiltedLayout layout)
    : comm_(comm),
      device_(device),
      geometry_(std::move(geometry)),
      layout_(std::move(layout)),
      projections_(device, f32, layout_.plan.sinogram_box(comm.rank()).size()) {}

void TiltedVolume::take(const Interval& rows, Index held_rows, std::span<const float> values) {
  const Index width = geometry_.columns;
  for (Index i = 0; i < layout_.plan.scan.lines.size(comm_.rank()); ++i) {
    std::memcpy(&projections_.bytes()[(i * geometry_.rows + rows.first) * width * kValueBytes],
                &values[i * held_rows * width], rows.count * width * kValueBytes);
  }
}

void TiltedVolume::back_project(const Interval& slices, std::optional<Transport> transport,
                                const BoxSink& sink, StageSeconds& seconds) {
  const MemoryTerms& terms = layout_.budget.terms;
  const auto timed = [&](Stage stage, const auto& work) {
    const Stopwatch stopwatch;
    work();
    seconds[stage] += stopwatch.seconds();
  };
  std::optional<Projector> projector;
  std::optional<HostArray> volume;
  timed(Stage::plan, [&] {
    if (comm_.handle() == MPI_COMM_NULL) {
      projector.emplace(device_, geometry_, terms.memory_budget, Residence::host);
    } else {
      projector.emplace(device_, comm_.handle(), geometry_,
                        ProjectorOptions{Residence::host, terms.memory_budget, terms.host_budget, transport});
    }
    together(comm_, [&] { volume.emplace(device_, f32, projector->slice_box().size()); });
  });
  timed(Stage::back_project, [&] { projector->back_project(projections_.view(), volume->view()); });

  Box box = projector->slice_box();
  const Index area = box.shape[1] * box.shape[2];
  box.shape[0] = slices.count;
  const std::span values(reinterpret_cast<const float*>(volume->bytes().data()) + slices.first * area,
                         box.size());
  timed(Stage::write, [&] {
    together(comm_, [&] {
      if (!values.empty()) sink(box, values);
    });
  });
}

}  // namespace weft::tomo
