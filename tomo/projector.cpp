#include <algorithm>
#include <weftfft/local_plan.hpp>
#include <weftfft/tomo.hpp>

#include "core/arithmetic.hpp"
#include "device/device_state.hpp"
#include "graph/local_graph.hpp"
#include "tomo/checks.hpp"
#include "tomo/gridding.hpp"
#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

enum Step { padding_lines, padding_slices, interpolating, gathering, cropping_lines, cropping_slices };

// The slices whose sums one thread keeps in registers.
constexpr Index kMostSlices = 8;
// Neighbouring threads take this many neighbours in memory: 64 bytes.
constexpr Index kStrip = 8;

const LocalOptions kInPlace{.placement = Placement::in_place, .arrays_allocated = true};

// The slices that go through the transforms together.
struct Batch {
  Gridding gridding;
  Index slices;

  [[nodiscard]] Transform lines() const {
    return {{slices * gridding.angles, gridding.length}, {Kind::none, Kind::r2c}, f32, Norm::none};
  }
  [[nodiscard]] Transform grids() const {
    return {{slices, gridding.side, gridding.side}, {Kind::none, Kind::c2c, Kind::r2c}, f32, Norm::none};
  }
  [[nodiscard]] Index lines_size() const { return slices * gridding.angles * (gridding.length + 2); }
  [[nodiscard]] Index grids_size() const { return slices * gridding.side * (gridding.side + 2); }

  [[nodiscard]] Bytes bytes(Limits limits) const {
    limits.largest_allocation = kAnyBytes;
    Bytes sum = gridding.table_bytes();
    for (const Transform& transform : {lines(), grids()}) {
      const MemoryUse use = transform_graph(transform, kInPlace, limits, kAnyBytes).memory;
      sum += use.device_total() - use.reserve;
    }
    return sum;
  }

  [[nodiscard]] bool fits(const Limits& limits, Bytes budget) const {
    const Bytes largest = std::max(lines_size(), grids_size()) * Bytes{sizeof(float)};
    return largest <= limits.largest_allocation && bytes(limits) <= budget;
  }
};

// The fewest batches that fit, made as even as they can be.
Batch batch_within(const Geometry& geometry, const Limits& limits, Bytes budget) {
  check(geometry);
  Batch batch{Gridding(geometry), 1};
  for (Index most = kMostSlices; most > 0; --most) {
    batch.slices = ceil_div(geometry.rows, ceil_div(geometry.rows, most));
    if (batch.fits(limits, budget)) break;
  }
  return batch;
}

}  // namespace

std::vector<KernelSource> projector_kernels(const Limits& limits) {
  Macros macros = weight_macros();
  macros.emplace_back("MOST_SLICES", std::to_string(kMostSlices));
  macros.emplace_back("STRIP", std::to_string(kStrip));
  macros.emplace_back("PADS", "1");
  std::vector<KernelSource> kernels =
      kernel_sources({"copy_lines", "copy_slices", "grid_to_lines", "lines_to_grid"}, limits, macros);
  macros.back() = {"PADS", "0"};
  std::ranges::move(kernel_sources({"copy_lines", "copy_slices"}, limits, macros),
                    std::back_inserter(kernels));
  return kernels;
}

struct Projector::State {
  State(const Device& device, const Batch& batch, const GriddingTables& tables, Index all_rows)
      : gridding(batch.gridding),
        rows(all_rows),
        at_once(batch.slices),
        rays(upload_table(device, tables.rays)),
        order(upload_table(device, tables.order)),
        sector_starts(upload_table(device, tables.sector_starts)),
        shifts(upload_table(device, tables.shifts)),
        gains(upload_table(device, tables.gains)),
        lines(device, batch.lines_size()),
        grids(device, batch.grids_size()),
        line_plan(device, batch.lines(), kInPlace),
        grid_plan(device, batch.grids(), kInPlace),
        kernels(device, projector_kernels(limits_of(device))) {}

  // Projects if the slices are read, and else back-projects, a batch of slices at a time.
  void run(const View& slices, const View& sinograms, Access to_slices, Stream stream) {
    const Index columns = gridding.columns;
    const Index area = gridding.width * gridding.width;
    const Access to_sinograms = to_slices == Access::read ? Access::write : Access::read;
    const CheckedArray images = checked_array(kernels.device(), slices, "slices", to_slices, rows * area);
    const CheckedArray projections = checked_array(kernels.device(), sinograms, "sinograms", to_sinograms,
                                                   gridding.angles * rows * columns);
    check_apart(images, projections);
    const auto direction = to_slices == Access::read ? &State::project : &State::back_project;
    kernels.begin(stream);
    for (Index row = 0; row < rows; row += at_once) {
      const Bytes skipped = row * Bytes{sizeof(float)};
      (this->*direction)(images.address + skipped * area, projections.address + skipped * columns,
                         std::min(at_once, rows - row), stream);
    }
    kernels.end(stream);
  }

  void project(Address slices, Address sinograms, Index count, Stream stream) {
    const auto& [angles, columns, width, center, side, length, sectors] = gridding;
    kernels.launch(padding_slices, stream, side * (side + 2), slices, grids, gains, count, side, width);
    grid_plan.forward(grids, stream);
    kernels.launch(interpolating, stream, angles * round_up(length / 2 + 1, kStrip), grids, lines, rays,
                   shifts, count, angles, length / 2, side);
    line_plan.inverse(lines, stream);
    kernels.launch(cropping_lines, stream, angles * columns, sinograms, lines, order, count, angles,
                   length + 2, rows, columns);
  }

  void back_project(Address slices, Address sinograms, Index count, Stream stream) {
    const auto& [angles, columns, width, center, side, length, sectors] = gridding;
    kernels.launch(padding_lines, stream, angles * (length + 2), sinograms, lines, order, count, angles,
                   length + 2, rows, columns);
    line_plan.forward(lines, stream);
    kernels.launch(gathering, stream, side * round_up(side / 2 + 1, kStrip), grids, lines, rays, shifts,
                   sector_starts, count, angles, length / 2, side, sectors);
    grid_plan.inverse(grids, stream);
    kernels.launch(cropping_slices, stream, width * width, slices, grids, gains, count, side, width);
  }

  Gridding gridding;
  Index rows;
  Index at_once;
  std::unique_ptr<Buffer> rays;
  std::unique_ptr<Buffer> order;
  std::unique_ptr<Buffer> sector_starts;
  std::unique_ptr<Buffer> shifts;
  std::unique_ptr<Buffer> gains;
  Array<float> lines;
  Array<float> grids;
  LocalPlan line_plan;
  LocalPlan grid_plan;
  KernelSet kernels;
};

Bytes Projector::device_bytes(const Device& device, const Geometry& geometry, std::optional<Bytes> budget) {
  const Limits& limits = limits_of(device);
  return batch_within(geometry, limits, budget.value_or(kAnyBytes)).bytes(limits);
}

Projector::Projector(const Device& device, const Geometry& geometry, std::optional<Bytes> budget) {
  const Limits& limits = limits_of(device);
  const Batch batch = batch_within(geometry, limits, usable_bytes(device, budget));
  check_budget(device, "projector", batch.bytes(limits), budget);
  state_ =
      std::make_shared<State>(device, batch, GriddingTables(batch.gridding, geometry.angles), geometry.rows);
}

void Projector::project(View slices, View sinograms, Stream stream) {
  state_of(state_).run(slices, sinograms, Access::read, stream);
}

void Projector::back_project(View sinograms, View slices, Stream stream) {
  state_of(state_).run(slices, sinograms, Access::write, stream);
}

}  // namespace weft::tomo
