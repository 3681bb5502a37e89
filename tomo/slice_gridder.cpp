#include "tomo/slice_gridder.hpp"

#include <algorithm>

#include "graph/local_graph.hpp"
#include "tomo/checks.hpp"
#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

enum GridStep { interpolating, gathering, padding_lines, padding_slices, cropping_lines, cropping_slices };

// Neighbouring threads take this many neighbours in memory: 64 bytes.
constexpr Index kStrip = 8;

const LocalOptions kInPlace{.placement = Placement::in_place, .arrays_allocated = true};

Kind last_kind(const Gridding& gridding) { return gridding.has_planes ? Kind::c2c : Kind::r2c; }
Element element_for(const Gridding& gridding) { return gridding.has_planes ? cf32 : f32; }

}  // namespace

std::vector<KernelSource> gridder_kernels(const Limits& limits, bool has_planes) {
  Macros macros = weight_macros();
  macros.insert(macros.end(), {{"MOST_SLICES", std::to_string(kMostSlices)},
                               {"STRIP", std::to_string(kStrip)},
                               {"PARTS", has_planes ? "2" : "1"}});
  std::vector<KernelSource> kernels =
      has_planes ? kernel_sources({"plane_to_lines", "lines_to_plane"}, limits, macros, "plane_frame")
                 : kernel_sources({"grid_to_lines", "lines_to_grid"}, limits, macros);
  macros.emplace_back();
  for (const char* pads : {"1", "0"}) {
    macros.back() = {"PADS", pads};
    std::ranges::move(kernel_sources({"copy_lines", "copy_slices"}, limits, macros),
                      std::back_inserter(kernels));
  }
  return kernels;
}

Transform SliceBatch::lines() const {
  return {{slices * gridding.angles, gridding.length},
          {Kind::none, last_kind(gridding)},
          element_for(gridding),
          Norm::none};
}

Transform SliceBatch::grids() const {
  return {{slices, gridding.side, gridding.side},
          {Kind::none, Kind::c2c, last_kind(gridding)},
          element_for(gridding),
          Norm::none};
}

Bytes SliceBatch::largest_buffer() const {
  return std::max(lines_size(), grids_size()) * Bytes{sizeof(float)};
}

Bytes SliceBatch::bytes(Limits limits) const {
  limits.largest_allocation = kAnyBytes;
  Bytes sum = gridding.table_bytes();
  for (const Transform& transform : {lines(), grids()}) {
    const MemoryUse use = transform_graph(transform, kInPlace, limits, kAnyBytes).memory;
    sum += use.device_total() - use.reserve;
  }
  return sum;
}

SliceGridder::SliceGridder(const Device& device, const SliceBatch& batch, std::span<const double> angles)
    : SliceGridder(device, batch, GriddingTables(batch.gridding, angles)) {}

SliceGridder::SliceGridder(const Device& device, const SliceBatch& batch, const GriddingTables& tables)
    : batch_(batch),
      parts_(batch.gridding.has_planes ? 2 : 1),
      rays_(upload_table(device, tables.rays)),
      order_(upload_table(device, tables.order)),
      sector_starts_(upload_table(device, tables.sector_starts)),
      shifts_(upload_table(device, tables.shifts)),
      gains_(upload_table(device, tables.gains)),
      lines_(device, element_for(batch.gridding), batch.lines_size() / parts_),
      grids_(device, element_for(batch.gridding), batch.grids_size() / parts_),
      line_plan_(device, batch.lines(), kInPlace),
      grid_plan_(device, batch.grids(), kInPlace),
      kernels_(device, gridder_kernels(limits_of(device), batch.gridding.has_planes)) {}

void SliceGridder::copy_lines(std::size_t step, Index written, const Arrays& arrays, Stream stream) const {
  const Gridding& gridding = batch_.gridding;
  kernels_.launch(step, stream, gridding.angles * written, arrays.sinograms, lines_, order_, arrays.count,
                  gridding.angles, batch_.line_pitch(), arrays.angle_pitch, arrays.sinogram_pitch,
                  parts_ * gridding.columns);
}

void SliceGridder::project(const Arrays& arrays, Stream stream) {
  const auto& [angles, columns, width, center, side, length, sectors, has_planes, offset] = batch_.gridding;
  const Index count = arrays.count;
  kernels_.launch(padding_slices, stream, side * batch_.grid_pitch(), arrays.slices, grids_, gains_, count,
                  arrays.slice_pitch, side, width);
  grid_plan_.forward(grids_, stream);
  if (has_planes) {
    kernels_.launch(interpolating, stream, count * angles * round_up(length, kStrip), grids_, lines_, rays_,
                    shifts_, count, angles, length / 2, side, arrays.first_plane, offset);
  } else {
    kernels_.launch(interpolating, stream, angles * round_up(length / 2 + 1, kStrip), grids_, lines_, rays_,
                    shifts_, count, angles, length / 2, side);
  }
  line_plan_.inverse(lines_, stream);
  copy_lines(cropping_lines, parts_ * columns, arrays, stream);
}

void SliceGridder::back_project(const Arrays& arrays, Stream stream) {
  const auto& [angles, columns, width, center, side, length, sectors, has_planes, offset] = batch_.gridding;
  const Index count = arrays.count;
  copy_lines(padding_lines, batch_.line_pitch(), arrays, stream);
  line_plan_.forward(lines_, stream);
  if (has_planes) {
    kernels_.launch(gathering, stream, count * side * round_up(side, kStrip), grids_, lines_, rays_, shifts_,
                    sector_starts_, count, angles, length / 2, side, sectors, arrays.first_plane, offset);
  } else {
    kernels_.launch(gathering, stream, side * round_up(side / 2 + 1, kStrip), grids_, lines_, rays_, shifts_,
                    sector_starts_, count, angles, length / 2, side, sectors);
  }
  grid_plan_.inverse(grids_, stream);
  kernels_.launch(cropping_slices, stream, parts_ * width * width, arrays.slices, grids_, gains_, count,
                  arrays.slice_pitch, side, width);
}

}  // namespace weft::tomo
