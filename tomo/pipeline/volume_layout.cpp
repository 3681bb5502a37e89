#include "tomo/pipeline/volume_layout.hpp"

#include "core/box.hpp"
#include "device/device_state.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

PlanePlan checked_plan(const Geometry& geometry, int ranks) {
  check(geometry);
  return {geometry, ranks};
}

Budget projector_budget(const Footprint& room, Residence residence, const Limits& limits) {
  const Bytes host = std::max<Bytes>(1, room.host);
  const Bytes device = std::max<Bytes>(1, room.device);
  return {.terms = {.memory_budget = device, .host_budget = host, .residence = residence},
          .device_free = device,
          .host_free = host,
          .largest_allocation = limits.largest_allocation,
          .device_sharers = 1};
}

}  // namespace

TiltedLayout::TiltedLayout(const Geometry& geometry, int ranks, const Footprint& room,
                           const Footprint& reserve, const Limits& limits)
    : budget(projector_budget(room - reserve - Footprint{0, checked_plan(geometry, ranks).array_bytes()},
                              Residence::host, limits)),
      plan(plan_planes(geometry, ranks, budget, limits)) {
  const MemoryUse use = plan.needs(limits).memory;
  footprint = reserve + Footprint{use.device_total(), use.host_total() + plan.array_bytes()};
  require_room(footprint, room, {std::ssize(geometry.angles), geometry.rows, geometry.columns},
               "With a tilt, a device holds a few planes and their exchange. A host holds its share of the "
               "projections and of the volume, and of the planes that the devices cannot. More nodes or a "
               "lower --height make that share smaller.");
  check_fits(plan, budget, limits);
}

SolverLayout::SolverLayout(const Device& device, const Geometry& geometry, int ranks,
                           const Iteration& iteration, const Footprint& room, const Footprint& reserve)
    : rows(geometry.rows) {
  const Limits& limits = limits_of(device);
  const PlanePlan boxes = checked_plan(geometry, ranks);
  const Box slices = boxes.slice_box(0);
  const Box sinograms = boxes.sinogram_box(0);
  // The host holds the projections until they are all there, and then one slice at a time.
  footprint = reserve + Footprint{solver_bytes(device, iteration, slices, sinograms),
                                  (sinograms.size() + slices.size() / slices.shape[0]) * kValueBytes};
  const Budget budget = projector_budget(room - footprint, Residence::device, limits);
  projector = {budget.device_free, budget.host_free};
  bool is_on_device = true;
  if (ranks == 1 && geometry.tilt == 0) {
    footprint.device += Projector::device_bytes(device, geometry, projector.device);
  } else {
    const PlanePlan plan = plan_planes(geometry, ranks, budget, limits);
    const MemoryUse use = plan.needs(limits).memory;
    footprint = footprint + Footprint{use.device_total(), use.host_total()};
    is_on_device = !plan.is_on_host;
  }
  const Bytes largest = std::max(with_ghosts(slices, {1, 1, 1}).size(), sinograms.size()) * kValueBytes;
  fits_well = is_on_device && footprint.device <= room.device && footprint.host <= room.host &&
              largest <= limits.largest_allocation;
}

SolverLayout tallest_solver(const Device& device, Geometry geometry, Index least, int ranks,
                            const Iteration& iteration, const Footprint& room, const Footprint& reserve) {
  const auto with = [&](Index rows) {
    geometry.rows = rows;
    return SolverLayout(device, geometry, ranks, iteration, room, reserve);
  };
  Index good = least;
  Index bad = geometry.rows;
  if (const SolverLayout all = with(bad); all.fits_well) return all;
  while (bad - good > 1) {
    const Index middle = (good + bad) / 2;
    (with(middle).fits_well ? good : bad) = middle;
  }
  return with(good);
}

}  // namespace weft::tomo
