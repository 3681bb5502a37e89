#include "tomo/pipeline/whole_volume.hpp"

#include <cstring>

#include "core/stopwatch.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

// The part of one slice that a rank with that box has, under another number.
Box one_slice_of(Box box, Index number) {
  box.start[0] = number;
  box.shape[0] = 1;
  return box;
}

}  // namespace

WholeVolume::WholeVolume(const Communicator& comm, const Device& device, Geometry geometry,
                         std::optional<Transport> transport, StageSeconds& seconds)
    : comm_(comm),
      device_(device),
      geometry_(std::move(geometry)),
      transport_(transport),
      seconds_(seconds),
      mine_(Extents{.projections = std::ssize(geometry_.angles), .ranks = comm.size()}.projections_of(
          comm.rank())),
      projections_(device, f32, mine_.count * geometry_.rows * geometry_.columns) {}

std::span<const float> WholeVolume::values() const {
  return {reinterpret_cast<const float*>(projections_.bytes().data()),
          projections_.bytes().size() / sizeof(float)};
}

void WholeVolume::timed(Stage stage, const std::function<void()>& work) {
  const Stopwatch stopwatch;
  work();
  seconds_[stage] += stopwatch.seconds();
}

void WholeVolume::take(const Interval& rows, Index held_rows, std::span<const float> values) {
  const Index width = geometry_.columns;
  for (Index i = 0; i < mine_.count; ++i) {
    std::memcpy(&projections_.bytes()[(i * geometry_.rows + rows.first) * width * kValueBytes],
                &values[i * held_rows * width], rows.count * width * kValueBytes);
  }
}

// One rank without a tilt does better slice by slice, which needs no communicator.
Projector WholeVolume::projector_within(const Footprint& budget, Residence residence) const {
  if (comm_.handle() == MPI_COMM_NULL || (comm_.size() == 1 && geometry_.tilt == 0))
    return Projector(device_, geometry_, budget.device, residence);
  return {device_, comm_.handle(), geometry_, {residence, budget.device, budget.host, transport_}};
}

void WholeVolume::back_project(const TiltedLayout& layout, double center, const FrameRows& slices,
                               Index number, const BoxSink& sink) {
  geometry_.center = center;
  std::optional<Projector> projector;
  std::optional<HostArray> volume;
  timed(Stage::plan, [&] {
    projector = projector_within({layout.budget.device_free, layout.budget.host_free}, Residence::host);
    together(comm_, [&] { volume.emplace(device_, f32, projector->slice_box().size()); });
  });
  timed(Stage::back_project, [&] { projector->back_project(projections_.view(), volume->view()); });

  const auto* all = reinterpret_cast<const float*>(volume->bytes().data());
  timed(Stage::write, [&] {
    together(comm_, [&] {
      for (Index i = 0; i < slices.count; ++i) {
        const Box box = one_slice_of(projector->slice_box(), number + i);
        sink(box, std::span(all + slices.at(i) * box.size(), box.size()));
      }
    });
  });
}

double WholeVolume::solve(const SolverLayout& layout, const Iteration& iteration,
                          const ResidualReport& report, const FrameRows& slices, Index number,
                          const BoxSink& sink) {
  std::optional<Projector> projector;
  std::optional<Array<float>> scan;
  std::optional<Array<float>> volume;
  timed(Stage::plan, [&] {
    projector = projector_within(layout.projector, Residence::device);
    together(comm_, [&] {
      scan.emplace(device_, projector->sinogram_box()).upload(values());
      volume.emplace(device_, projector->slice_box());
    });
  });
  double residual = 0;
  timed(Stage::iterate, [&] {
    residual = tomo::solve(comm_, device_, geometry_, *projector, iteration, *scan, *volume, report);
  });
  timed(Stage::write, [&] {
    together(comm_, [&] {
      std::vector<float> part(one_slice_of(projector->slice_box(), 0).size());
      for (Index i = 0; i < slices.count && !part.empty(); ++i) {
        volume->download_bytes(std::as_writable_bytes(std::span(part)), slices.at(i) * std::ssize(part));
        sink(one_slice_of(projector->slice_box(), number + i), part);
      }
    });
  });
  return residual;
}

Footprint WholeVolume::sweep_footprint(const Device& device, Geometry geometry,
                                       const std::vector<double>& centers) {
  const Index width = slice_width_of(geometry);
  const Bytes sinogram = std::ssize(geometry.angles) * geometry.columns * kValueBytes;
  Bytes operators = 0;
  for (const double center : {centers.front(), centers.back()}) {
    geometry.center = center;
    operators = std::max(
        operators, RampFilter::device_bytes(device, geometry) + Projector::device_bytes(device, geometry));
  }
  return {operators + sinogram + width * width * kValueBytes, 2 * sinogram + width * width * kValueBytes};
}

void WholeVolume::sweep(const std::vector<double>& centers, const Settings& settings, WorkMeter& progress,
                        const BoxSink& sink) {
  std::vector<float> sinogram =
      together(comm_, [&] { return std::vector<float>(geometry_.angles.size() * geometry_.columns); });
  std::ranges::copy(values(), sinogram.begin() + mine_.first * geometry_.columns);
  comm_.add_up(std::span(sinogram));
  const Index width = slice_width_of(geometry_);
  together(comm_, [&] {
    Array<float> filtered(device_, std::ssize(sinogram));
    Array<float> slice(device_, width * width);
    for (Index i = comm_.rank(); i < std::ssize(centers); i += comm_.size()) {
      geometry_.center = centers[i];
      timed(Stage::back_project, [&] {
        filtered.upload(sinogram);
        RampFilter(device_, geometry_, settings.window, std::nullopt, settings.extension).apply(filtered);
        Projector(device_, geometry_).back_project(filtered, slice);
      });
      timed(Stage::write, [&] { sink({{i, 0, 0}, {1, width, width}}, slice.download()); });
      progress.advance(comm_.size());
    }
  });
}

}  // namespace weft::tomo
