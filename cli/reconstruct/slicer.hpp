#pragma once

#include <optional>
#include <weftfft/tomo.hpp>

#include "cli/reconstruct/settings.hpp"
#include "cli/reconstruct/stage_clock.hpp"

namespace weft::cli {

/// Turns a few sinograms into slices, on one device.
class Slicer {
 public:
  Slicer(const Device& device, const Settings& settings, const tomo::Geometry& geometry);
  /// Without the slices.
  static Bytes device_bytes(const Device& device, const Settings& settings, const tomo::Geometry& geometry);

  /// Queues the work, which overwrites the sinograms, and returns where the slices will be.
  View run(const View& sinograms, StageClock& clock);

 private:
  Array<float> slices_;
  std::optional<tomo::StripeFilter> stripes_;
  tomo::RampFilter ramp_;
  tomo::Projector projector_;
};

}  // namespace weft::cli
