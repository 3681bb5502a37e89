#include "tomo/pipeline/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/scan.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

namespace {

void apply_bin(Settings& settings, Scan& scan) {
  const Index bin = settings.bin;
  scan.bin(bin);
  if (settings.height) settings.height = std::max<Index>(1, *settings.height / bin);
  const Index last = settings.height.value_or(scan.projections().height()) - 1;
  const Index first = std::min(last, settings.slices.first / bin);
  settings.slices = {first, std::min(last, (settings.slices.end() - 1) / bin) - first + 1};
  const auto factor = static_cast<double>(bin);
  if (settings.center) {
    settings.center = std::clamp((*settings.center + 0.5) / factor - 0.5, 0.0,
                                 static_cast<double>(scan.projections().width() - 1));
  }
  if (settings.pixel_size) *settings.pixel_size *= factor;
}

}  // namespace

Retrieval Settings::retrieval() const {
  if (!paganin) return {.unsharp = unsharp};
  return {Paganin{*paganin, energy.value(), distance.value(), pixel_size.value()}, unsharp};
}

Settings complete(Settings settings, Scan& scan) {
  if (settings.projections) scan.keep_projections(*settings.projections);
  const Index height = scan.projections().height();
  const Index width = scan.projections().width();
  if (settings.height && !settings.is_tilted())
    fail<UsageError>(
        "--height goes with --tilt. Without a tilt, each row gives one slice, and --slices picks some.");
  if (settings.is_tilted() && !settings.height) settings.height = height;
  const Index slices = settings.height.value_or(height);
  if (settings.slices.count == 0) settings.slices = {0, slices};
  if (settings.slices.end() > slices) {
    fail<UsageError>("There is no slice {}: {} 0 to {}.", settings.slices.end() - 1,
                     settings.is_tilted() ? "the volume has the slices" : "the scan has the rows",
                     slices - 1);
  }
  if (settings.center && (*settings.center < 0 || *settings.center > static_cast<double>(width - 1))) {
    fail<UsageError>("The centre {} is not on the detector, whose columns are 0 to {}.", *settings.center,
                     width - 1);
  }
  const Index last_frame = scan.projections().stack_size() - 1;
  for (const Interval& run : settings.frames.left_out) {
    if (run.end() - 1 > last_frame)
      fail<UsageError>("There is no frame {} to leave out: the stack has the frames 0 to {}.", run.end() - 1,
                       last_frame);
  }
  if (settings.frames.are_attenuation && (settings.paganin || settings.frames.flat_scale))
    fail<UsageError>("--paganin and --flat-scale apply to counts or transmission, and not to --attenuation.");
  if (settings.ring_width > kWidestStripe)
    fail<UsageError>("--ring-width is {}, and the most is {}.", *settings.ring_width, kWidestStripe);
  if (settings.rings && !settings.ring_width) settings.ring_width = kUsualStripe;
  if (settings.paganin) {
    if (!settings.energy) settings.energy = scan.energy();
    if (!settings.distance) settings.distance = scan.distance();
  } else if (settings.energy || settings.distance) {
    fail<UsageError>("--energy and --distance apply only to --paganin.");
  }
  if (!settings.pixel_size && (settings.paganin || settings.per_cm)) settings.pixel_size = scan.pixel_size();
  // TIFF's voxel size is welcome, but a scan that states none is no error.
  if (!settings.pixel_size && settings.format == Format::tiff)
    failure_of([&] { settings.pixel_size = scan.pixel_size(); });
  if (const auto& range = settings.range) {
    if (!settings.uint16) fail<UsageError>("--range goes with --uint16.");
    const bool rises = range->low < range->high && std::isfinite(range->high - range->low);
    if (!rises)
      fail<UsageError>("--range is {},{}, and must go from a lower to a higher value.", range->low,
                       range->high);
  }
  if (settings.bin > 1) apply_bin(settings, scan);
  settings.rows = settings.is_tilted() ? Interval{0, scan.projections().height()} : settings.slices;
  return settings;
}

}  // namespace weft::tomo
