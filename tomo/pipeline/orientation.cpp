#include "tomo/pipeline/orientation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/arithmetic.hpp"
#include "core/failure.hpp"
#include "tomo/angles.hpp"
#include "tomo/likeness.hpp"
#include "tomo/pipeline/corrector.hpp"
#include "tomo/whole_turn.hpp"

namespace weft::tomo {
namespace {

constexpr Index kBatches = 8;

bool lacks_angles(const Scan& scan, const Settings& settings) {
  return !settings.sweep && scan.angles().empty();
}

// A whole turn is checked for a tilt, unless the flags state one.
bool needs_sinograms(const Scan& scan, const Settings& settings) {
  if (!settings.center || lacks_angles(scan, settings)) return true;
  return !settings.tilt && !AngleCircle({angles_of(scan, settings.sweep)}, kWholeTurn).wedge();
}

Array<float> attenuation_of(const Device& device, const FrameFlags& flags, const Images& counts,
                            const References& references) {
  Corrector corrector(device, flags, counts.rows, counts.columns);
  corrector.use(references);
  Array<float> sinograms(device, std::ssize(counts.values));
  Array<float> batch(device, ceil_div(counts.count(), kBatches) * counts.pixels());
  for (Index first = 0; first < sinograms.size(); first += batch.size()) {
    const Index size = std::min(batch.size(), sinograms.size() - first);
    batch.upload(counts.values.subspan(first, size));
    corrector.normalize(batch.view().part(0, size), sinograms.view().part(first, size));
  }
  corrector.take_log(sinograms);
  device.synchronize();
  return sinograms;
}

// Throws UsageError if the projections that are used leave a wedge of the period out.
void require_coverage(const Scan& scan, const Geometry& geometry, double period) {
  const std::optional<Wedge> wedge = AngleCircle(geometry, period).wedge();
  if (!wedge) return;
  const std::string_view whole_turn = geometry.tilt != 0
                                          ? "whole turn that a tilt needs"
                                          : "whole turn that an axis so far off the middle needs";
  const std::string gap =
      fmt::format("{:.1f} degrees, from {:.1f} on, of the {}", wedge->width / kDegree, wedge->start / kDegree,
                  period == kHalfTurn ? "half turn that slices need" : whole_turn);
  constexpr std::string_view kRemedy =
      "--limited-angles reconstructs what there is, with streaks and wrong values. It may need --center.";
  if (geometry.left_out.empty()) {
    fail<UsageError>(
        "The angles leave out {}. If they are wrong, or are radians without `units` that span more than 7, "
        "give others with --angles or --sweep. {}",
        gap, kRemedy);
  }
  fail<UsageError>(
      "The frames {} of {} are left out, as blank, without beam, sample or angle, or never written. The "
      "others miss {}. {}",
      list_frames(scan.projections(), geometry.left_out), scan.projections().name(), gap, kRemedy);
}

// A scan whose angles go well beyond half a turn was meant to be a whole one, and may have stopped early.
Index intended_width(Geometry geometry) {
  constexpr double kWidestWedge = 160 * kDegree;
  geometry.left_out.clear();
  if (AngleCircle(geometry, kWholeTurn).wedge().value_or(Wedge{}).width > kWidestWedge)
    return geometry.columns;
  geometry.angles = Sweep{360}.angles(360);
  return field_width(geometry);
}

void refuse_tilt(const Device& device, const Geometry& geometry, const View& sinograms) {
  const DeviceImages images(device, {geometry.rows, geometry.columns}, sinograms, "sinograms", {});
  if (!looks_tilted(images, geometry)) return;
  fail<UsageError>(
      "The scan's axis seems to be tilted, as in laminography: its projections lead on from one to the next, "
      "but do not mirror their opposites. Give the angle with --tilt DEGREES. If there is no tilt, the "
      "sample has moved or the axis leans sideways, and --tilt 0 reconstructs it as it is.");
}

}  // namespace

std::vector<double> angles_of(const Scan& scan, const std::optional<Sweep>& sweep) {
  if (sweep) return sweep->angles(scan.projections().count());
  // A projection without an angle is left out, and any other's will do for it.
  std::vector<double> angles = scan.angles();
  const auto is_finite = [](double angle) { return std::isfinite(angle); };
  if (const auto known = std::ranges::find_if(angles, is_finite); known != angles.end())
    std::ranges::replace_if(angles, std::not_fn(is_finite), double{*known});
  return angles;
}

Orientation find_orientation(const Device& device, const Scan& scan, const Settings& settings,
                             const Images& counts, const References& references,
                             const std::vector<Index>& left_out, bool has_other_rows) {
  Geometry geometry{.angles = angles_of(scan, settings.sweep),
                    .rows = counts.rows,
                    .columns = counts.columns,
                    .center = settings.center,
                    .left_out = left_out,
                    .tilt = settings.tilt.value_or(0) * kDegree};
  std::optional<Array<float>> sinograms;
  if (needs_sinograms(scan, settings))
    sinograms = attenuation_of(device, settings.frames, counts, references);

  Orientation orientation;
  if (lacks_angles(scan, settings)) {
    geometry.angles.resize(counts.count());
    if (!settings.is_tilted()) orientation.found_sweep = find_sweep(device, geometry, sinograms.value());
    if (!orientation.found_sweep) {
      fail<UsageError>(
          "{} has no angles, and its projections do not show whether they span half a turn or a whole one. "
          "Give --sweep 180 or --sweep 360, with --end-point if the last one is at that angle, or name the "
          "angles with --angles.",
          scan.projections().name());
    }
    geometry.angles = angles_of(scan, orientation.found_sweep);
  }
  if (!settings.admits_wedge) require_coverage(scan, geometry, settings.is_tilted() ? kWholeTurn : kHalfTurn);

  const std::exception_ptr failure = failure_of([&] {
    if (!geometry.center) geometry.center = find_center(device, geometry, sinograms.value());
  });
  if (!settings.tilt && sinograms) refuse_tilt(device, geometry, *sinograms);
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    if (has_other_rows && dynamic_cast<const BlankRows*>(&error) != nullptr)
      return {.needs_other_rows = true};
    fail<UsageError>(
        "{} (--center gives the centre, --angles or --sweep the angles, and --tilt a tilt of the axis.)",
        error.what());
  }
  orientation.center = geometry.center.value();

  orientation.slice_width = intended_width(geometry);
  if (!settings.admits_wedge && orientation.slice_width > geometry.columns)
    require_coverage(scan, geometry, kWholeTurn);
  return orientation;
}

Bytes orientation_bytes(const Scan& scan, const Settings& settings, Index rows) {
  if (!needs_sinograms(scan, settings)) return 0;
  const Index images = scan.projections().count();
  const Index width = scan.projections().width();
  return (images + ceil_div(images, kBatches)) * rows * width * Bytes{sizeof(float)} +
         Corrector::device_bytes(rows, width);
}

}  // namespace weft::tomo
