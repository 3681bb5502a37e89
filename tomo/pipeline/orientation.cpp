#include "tomo/pipeline/orientation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <numbers>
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

// The fewest rows in which a lean can be told from noise.
bool seeks_lean(const Scan& scan, const Settings& settings) {
  constexpr Index kFewestRows = 16;
  return !settings.lean && !settings.is_tilted() && scan.projections().height() >= kFewestRows;
}

// A whole turn is checked for a tilt, unless the flags state one.
bool needs_sinograms(const Scan& scan, const Settings& settings) {
  if (!settings.center || lacks_angles(scan, settings) || seeks_lean(scan, settings) || settings.tv_weight)
    return true;
  return !settings.tilt && !AngleCircle({angles_of(scan, settings.sweep)}, kWholeTurn).wedge();
}

Array<float> attenuation_of(const Device& device, const FrameFlags& flags, const SurveyedRows& rows) {
  const Images& counts = rows.counts;
  Corrector corrector(device, flags, rows.frames, counts.rows);
  corrector.use(rows.references);
  Array<float> sinograms(device, std::ssize(counts.values));
  Array<float> scratch(device, ceil_div(counts.count(), kBatches) * counts.pixels());
  sinograms.upload(counts.values);
  for (Index first = 0; first < sinograms.size(); first += scratch.size()) {
    const Index size = std::min(scratch.size(), sinograms.size() - first);
    corrector.normalize(sinograms.view().part(first, size), first / counts.pixels(), false,
                        scratch.view().part(0, size));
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
bool is_half_turn(const std::vector<double>& angles) {
  constexpr double kWidestWedge = 160 * kDegree;
  return AngleCircle({angles}, kWholeTurn).wedge().value_or(Wedge{}).width > kWidestWedge;
}

Index intended_width(Geometry geometry) {
  if (is_half_turn(geometry.angles)) return geometry.columns;
  geometry.left_out.clear();
  geometry.angles = Sweep{360}.angles(360);
  return field_width(geometry);
}

void refuse_tilt(const RowSource& sinograms, const Geometry& geometry) {
  if (!looks_tilted(sinograms, geometry)) return;
  fail<UsageError>(
      "The scan's axis seems to be tilted, as in laminography: its projections lead on from one to the next, "
      "but do not mirror their opposites. Give the angle with --tilt DEGREES. If there is no tilt, the "
      "sample has moved or the axis leans sideways. --lean DEGREES corrects a lean, and --tilt 0 "
      "reconstructs the scan as it is.");
}

// That of the disc whose projections have the same sum and the same sum of squares.
double density_of(const RowSource& sinograms, const Geometry& geometry) {
  const std::vector<Index> order = ascending_order(geometry);
  const Index count = std::min<Index>(8, std::ssize(order));
  double densest = 0;
  for (Index row = 0; row < geometry.rows; ++row) {
    double sum = 0;
    double squares = 0;
    for (Index i = 0; i < count; ++i) {
      for (const double value : sinograms(order[spread(i, count, std::ssize(order))], row)) {
        sum += std::abs(value) / static_cast<double>(count);
        squares += value * value / static_cast<double>(count);
      }
    }
    if (sum > 0)
      densest = std::max(densest, 9 * std::pow(std::numbers::pi / sum, 3) * squares * squares / 256);
  }
  return densest;
}

// The survey's rows of the aligned projections. While nothing moves them, they are those of the detector.
class AlignedRows {
 public:
  AlignedRows(const Device& device, const Settings& settings, const SurveyedRows& rows, RowSource plain)
      : device_(device), flags_(settings.frames), rows_(rows), plain_(std::move(plain)) {}

  WholeFrames& whole_frames() {
    if (!whole_frames_) rows_.require_room();
    return whole_frames_ ? *whole_frames_ : whole_frames_.emplace(device_, rows_.frames, flags_);
  }
  [[nodiscard]] bool has_whole_frames() const { return whole_frames_.has_value(); }
  [[nodiscard]] const FrameRows& rows() const { return rows_.references.rows; }

  RowSource under(const Orientation& orientation) {
    Alignment alignment = alignment_of(orientation, rows_.scan, rows_.travels);
    return alignment.moves_images() ? whole_frames().aligned_rows(std::move(alignment), rows()) : plain_;
  }

 private:
  const Device& device_;
  const FrameFlags& flags_;
  const SurveyedRows& rows_;
  RowSource plain_;
  std::optional<WholeFrames> whole_frames_;
};

// A lean moves the centre from row to row. It also tilts each row against its mirror image, so the first
// slope is only an estimate, and is refined on aligned rows. The lean is kept only if it makes the opposites
// match better.
double find_lean(AlignedRows& aligned, const Geometry& geometry, const MirrorSearch& upright,
                 Orientation trial, Index height) {
  constexpr int kMostTrials = 6;
  // In pixels, at the top of the detector.
  const auto effect = [&](double lean) { return std::abs(lean) * static_cast<double>(height) / 2; };
  const auto lean_in = [&](const MirrorSearch& search) {
    return std::atan(search.slope() / static_cast<double>(aligned.rows().step));
  };
  double change = lean_in(upright);
  if (effect(change) < 0.25) return 0;
  double mismatch = upright.mismatch();
  for (int i = 0; i < kMostTrials && effect(change) > 0.02; ++i) {
    trial.lean += change;
    const RowSource rows = aligned.under(trial);
    const MirrorSearch search(rows, geometry);
    mismatch = search.mismatch();
    change = lean_in(search);
  }
  return mismatch < 0.8 * upright.mismatch() ? trial.lean : 0;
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

std::optional<Index> width_by_angles(const Scan& scan, const Settings& settings) {
  const std::vector<double> angles = angles_of(scan, settings.sweep);
  const bool are_known = !angles.empty() && std::isfinite(angles.front());
  if (settings.is_tilted() || (are_known && is_half_turn(angles))) return scan.projections().width();
  return {};
}

Alignment alignment_of(const Orientation& orientation, const Scan& scan, const std::vector<Travel>& travels) {
  return {orientation.motors ? shifts_by(*orientation.motors, travels, scan.projections()) : scan.shifts(),
          orientation.lean};
}

Orientation find_orientation(const Device& device, const Settings& settings, const SurveyedRows& rows) {
  const Scan& scan = rows.scan;
  const Images& counts = rows.counts;
  Geometry geometry{.angles = angles_of(scan, settings.sweep),
                    .rows = counts.rows,
                    .columns = counts.columns,
                    .center = settings.center,
                    .left_out = rows.left_out,
                    .tilt = settings.tilt.value_or(0) * kDegree};
  std::optional<Array<float>> sinograms;
  std::optional<DeviceImages> images;
  if (needs_sinograms(scan, settings)) {
    sinograms = attenuation_of(device, settings.frames, rows);
    images.emplace(device, Shape{counts.rows, counts.columns}, *sinograms, "sinograms", Stream());
  }

  Orientation orientation{.lean = settings.lean.value_or(0) * kDegree, .motors = settings.motors};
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

  AlignedRows aligned(device, settings, rows, images ? images->rows() : RowSource());
  if (!orientation.motors && !rows.travels.empty())
    orientation.motors = find_motors(rows.travels, geometry, aligned.whole_frames(), aligned.rows());
  const bool finds_center = !geometry.center;
  RowSource source = finds_center || seeks_lean(scan, settings) ? aligned.under(orientation) : RowSource();
  std::optional<MirrorSearch> search;
  if (source && !settings.is_tilted()) search.emplace(source, geometry);
  if (seeks_lean(scan, settings)) {
    orientation.lean = find_lean(aligned, geometry, search.value(), orientation, scan.projections().height());
    if (orientation.lean != 0 && finds_center) search.emplace(source = aligned.under(orientation), geometry);
  }
  const std::exception_ptr failure = failure_of([&] {
    if (!finds_center) return;
    const Center found = search ? search->center() : tilted_center(source, geometry);
    geometry.center = found.column;
    orientation.uncertainty = found.uncertainty;
  });
  orientation.has_read_whole_frames = aligned.has_whole_frames();
  if (!settings.tilt && images && !alignment_of(orientation, scan, rows.travels).moves_images())
    refuse_tilt(images->rows(), geometry);
  if (settings.tv_weight) orientation.density = density_of(images.value().rows(), geometry);
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    if (rows.has_other_rows && dynamic_cast<const BlankRows*>(&error) != nullptr)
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

Bytes orientation_bytes(const Scan& scan, const FrameSets& frames, const Settings& settings, Index rows) {
  if (!needs_sinograms(scan, settings)) return 0;
  const Index images = scan.projections().count();
  const Index width = scan.projections().width();
  return (images + ceil_div(images, kBatches)) * rows * width * Bytes{sizeof(float)} +
         Corrector::device_bytes(frames, rows);
}

}  // namespace weft::tomo
