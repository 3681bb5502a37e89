#include "cli/reconstruct/slicer.hpp"

namespace weft::cli {
namespace {

bool filters_sinograms(const Settings& settings) {
  return settings.ring_width && !settings.removes_stripes_first();
}

}  // namespace

Slicer::Slicer(const Device& device, const Settings& settings, const tomo::Geometry& geometry)
    : slices_(device, geometry.rows * geometry.slice_width.value() * geometry.slice_width.value()),
      ramp_(device, geometry, settings.window, {}, settings.extension),
      projector_(device, geometry) {
  if (filters_sinograms(settings)) stripes_.emplace(device, geometry, *settings.ring_width);
}

Bytes Slicer::device_bytes(const Device& device, const Settings& settings, const tomo::Geometry& geometry) {
  return (filters_sinograms(settings) ? tomo::StripeFilter::device_bytes(device, geometry) : 0) +
         tomo::RampFilter::device_bytes(device, geometry) + tomo::Projector::device_bytes(device, geometry);
}

View Slicer::run(const View& sinograms, StageClock& clock) {
  if (stripes_) clock.on_device(Stage::rings, [&] { stripes_->apply(sinograms); });
  clock.on_device(Stage::ramp, [&] { ramp_.apply(sinograms); });
  clock.on_device(Stage::back_project, [&] { projector_.back_project(sinograms, slices_); });
  return slices_;
}

}  // namespace weft::cli
