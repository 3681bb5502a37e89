#include "tomo/plane_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "dist/chooser.hpp"
#include "tomo/angles.hpp"
#include "tomo/axis_transform.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

// Larger blocks are no faster.
constexpr Bytes kLargestBlock = 256_MiB;
constexpr Index kSpareRows = 8;

// So long that the volume's corners do not wrap onto the detector.
Index row_period(const Geometry& geometry) {
  const double reach =
      static_cast<double>(height_of(geometry)) / 2 * std::cos(geometry.tilt) +
      static_cast<double>(slice_width_of(geometry)) / std::numbers::sqrt2 * std::abs(std::sin(geometry.tilt));
  const Index least =
      std::max(geometry.rows, geometry.rows / 2 + static_cast<Index>(std::ceil(reach)) + kSpareRows);
  return 2 * next_fast_length(ceil_div(least, 2));
}

Index smallest_block(const PlanePlan& plan) {
  return std::max(plan.volume.line_length, plan.scan.line_length);
}

// With buffers of about that size, or else the smallest.
PlanePlan with_grain(PlanePlan plan, Bytes grain) {
  const auto share = [](const LayerStack& stack) { return stack.lines.size(0) * stack.line_length; };
  const Index layers = std::max(plan.volume.period, plan.scan.period) / 2 + plan.ranks();
  const Index wanted =
      std::min(grain / kComplexBytes / layers, std::max(share(plan.volume), share(plan.scan)));
  // Whole lines of the longer sort, in whole sectors of memory.
  plan.block = round_up(std::max<Index>(1, wanted / smallest_block(plan)) * smallest_block(plan), 8);
  plan.batch.slices = std::clamp<Index>(grain / kComplexBytes / plan.slot_size(), 1,
                                        std::min(kMostSlices, plan.planes().size(0)));
  return plan;
}

}  // namespace

PlanePlan::PlanePlan(const Geometry& geometry, int ranks)
    : volume{height_of(geometry),
             {slice_width_of(geometry), ranks},
             slice_width_of(geometry),
             grid_length(height_of(geometry))},
      scan{geometry.rows, {std::ssize(geometry.angles), ranks}, geometry.columns, row_period(geometry)},
      tilt(geometry.tilt),
      batch{Gridding(geometry, scan.period)},
      block(smallest_block(*this)) {}

Box PlanePlan::slice_box(int rank) const {
  return slice(whole({volume.layers, volume.lines.length, volume.line_length}), 1, rank, ranks());
}

Box PlanePlan::sinogram_box(int rank) const {
  return slice(whole({scan.lines.length, scan.layers, scan.line_length}), 0, rank, ranks());
}

Index PlanePlan::slot_size() const {
  return std::max(volume.lines.length * volume.line_length, scan.lines.length * scan.line_length);
}

Index PlanePlan::buffer_size() const {
  return std::max(std::max(volume.period / 2 + 1, planes().size(0) * ranks()) * block,
                  is_on_host ? batch.slices * slot_size() : 0);
}

Transform PlanePlan::transform_of(const LayerStack& stack) const {
  return {{stack.period, block}, {Kind::r2c, Kind::none}, f32, Norm::none};
}

// What is sent and what is received may each be held once more, and peers need flags and whole pages.
Bytes PlanePlan::exchange_bytes() const {
  return ranks() == 1 ? 0
                      : 2 * planes().size(0) * ranks() * block * kComplexBytes + 3 * kLeastSharedBuffer +
                            ranks() * 1_KiB;
}

Needs PlanePlan::needs(const Limits& limits) const {
  const Bytes store = planes().size(0) * slot_size() * kComplexBytes;
  const Bytes buffer = buffer_size() * kComplexBytes;
  const Bytes transforms = AxisTransform::device_bytes(*this, limits);
  return {.memory = {.workspace = 2 * buffer + batch.bytes(limits) + transforms + exchange_bytes() +
                                  (is_on_host ? 0 : store),
                     .reserve = reserve,
                     .host_workspace = is_on_host ? store : 0,
                     .pinned_host = exchange_bytes()},
          .largest_buffer = std::max({buffer, batch.largest_buffer(), is_on_host ? 0 : store})};
}

Bytes PlanePlan::array_bytes() const {
  return (slice_box(0).size() + sinogram_box(0).size()) * Bytes{sizeof(float)};
}

std::string PlanePlan::title() const {
  return fmt::format("projector of {} to {} at a tilt of {:.6g} degrees",
                     format_shape({volume.layers, volume.lines.length, volume.line_length}),
                     format_shape({scan.lines.length, scan.layers, scan.line_length}), tilt / kDegree);
}

PlanePlan plan_planes(const Geometry& geometry, int ranks, const Budget& budget, const Limits& limits) {
  check(geometry);
  PlanePlan plan(geometry, ranks);
  // Under a tight budget, the exchange goes through the host.
  const Bytes for_nccl = traits_of(Transport::nccl).reserve;
  if (ranks > 1 && limits.is_gpu && budget.device_bytes({}) >= 8 * for_nccl) plan.reserve = for_nccl;
  const bool keeps_room = !budget.terms.memory_budget && budget.terms.residence == Residence::device;
  for (const bool is_on_host : {false, true}) {
    for (const Bytes arrays : {keeps_room ? plan.array_bytes() : 0, Bytes{0}}) {
      plan.is_on_host = is_on_host;
      for (Bytes grain = kLargestBlock; grain > 0; grain /= 4) {
        plan = with_grain(plan, grain);
        Needs needs = plan.needs(limits);
        needs.memory.arrays = arrays;
        if (budget.excess(needs) == 0) return plan;
      }
      if (!is_on_host) break;
    }
  }
  // The one that comes nearest.
  PlanePlan on_device = plan;
  on_device.is_on_host = false;
  return budget.excess(on_device.needs(limits)) < budget.excess(plan.needs(limits)) ? on_device : plan;
}

void check_fits(const PlanePlan& plan, const Budget& budget, const Limits& limits) {
  const std::string shortage = budget.shortage(plan.needs(limits));
  if (shortage.empty()) return;
  fail<MemoryError>("{}{}", refusal_text(plan.title(), static_cast<int>(plan.ranks()), shortage),
                    budget.advice);
}

}  // namespace weft::tomo
