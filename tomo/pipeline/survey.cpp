#include "tomo/pipeline/survey.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tomo/angles.hpp"
#include "tomo/bad_frames.hpp"
#include "tomo/checks.hpp"
#include "tomo/frame_mean.hpp"
#include "tomo/pipeline/repair_margin.hpp"
#include "tomo/pipeline/value_checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

using Positions = std::vector<Index>;

Positions merged(const Positions& a, const Positions& b) {
  std::set<Index> all(a.begin(), a.end());
  all.insert(b.begin(), b.end());
  return {all.begin(), all.end()};
}

// Collective. The frames that are known to be bad without reading them.
Positions excluded(const Communicator& comm, const Frames& frames, const Scan& scan,
                   const FrameFlags& flags) {
  Positions named;
  const bool is_in_main_stack = frames.count() > 0 && frames.name() == scan.projections().name();
  for (Index i = 0; i < frames.count() && is_in_main_stack; ++i) {
    const auto holds = [&](const Interval& run) {
      return frames.number(i) >= run.first && frames.number(i) < run.end();
    };
    if (std::ranges::any_of(flags.left_out, holds)) named.push_back(i);
  }
  return merged(named, unwritten_frames(comm, frames));
}

Positions without_angles(const Scan& scan) {
  Positions positions;
  for (Index i = 0; i < std::ssize(scan.angles()); ++i) {
    if (!std::isfinite(scan.angles()[i])) positions.push_back(i);
  }
  return positions;
}

// Collective. The scan's frames, without its bad flats and darks.
FrameSets choose_references(const Communicator& comm, const Scan& scan, const FrameFlags& flags,
                            const FrameRows& rows) {
  FrameSets frames{scan.projections(), without(scan.flats(), excluded(comm, scan.flats(), scan, flags)),
                   without(scan.darks(), excluded(comm, scan.darks(), scan, flags))};
  const bool had_darks = frames.darks.count() > 0;
  if (!flags.keeps_bad_frames) {
    const std::vector<float> flats = gather_rows(comm, frames.flats, rows);
    const std::vector<float> darks = gather_rows(comm, frames.darks, rows);
    const Index width = scan.projections().width();
    const BadFrames bad = together(comm, [&] {
      if (comm.rank() != 0) return BadFrames();
      return bad_references({flats, rows.count, width}, exposure_ratios(frames), {darks, rows.count, width});
    });
    frames.flats = without(frames.flats, on_first_rank(comm, [&] { return bad.flats; }));
    frames.darks = without(frames.darks, on_first_rank(comm, [&] { return bad.darks; }));
  }
  const auto refuse = [](const Frames& all, std::string_view name) {
    fail<UsageError>("All {} {} in {} are blank or were never written. Name others with --{}.", all.count(),
                     name, all.name(), name);
  };
  if (scan.flats().count() > 0 && frames.flats.count() == 0) refuse(scan.flats(), "flats");
  // Darks of zeros may be left unwritten.
  if (had_darks && frames.darks.count() == 0) refuse(scan.darks(), "darks");
  return flags.has_mean_flat ? frames : with_flat_series(frames, scan.flat_series());
}

Index scratch_size(const Frames& projections) {
  return kLargestGroup * spread_rows(0, projections.height()).count * projections.width();
}

// Collective. Chooses the survey's flats and darks, and rows in which they show the beam.
References find_beam(const Communicator& comm, const Scan& scan, const Settings& settings, Survey& survey) {
  std::vector<float> scratch =
      together(comm, [&] { return std::vector<float>(scratch_size(scan.projections())); });
  // A narrow beam may pass between the rows that are spread over the whole detector.
  for (const Interval range : {Interval{0, scan.projections().height()}, settings.rows}) {
    const FrameRows rows = spread_rows(range.first, range.count);
    survey.frames = settings.frames.are_attenuation ? FrameSets{scan.projections()}
                                                    : choose_references(comm, scan, settings.frames, rows);
    References references(comm, survey.frames, settings.frames, rows, scratch);
    if (shows_beam(references.flat, references.dark)) return references;
  }
  fail<UsageError>(
      "The flats in {} are nowhere above the darks, in the rows that were read. Name others with --flats or "
      "--darks.",
      (scan.flats().count() > 0 ? scan.flats() : scan.projections()).name());
}

// Sets of rows between the first ones, each as far as can be from those before it.
std::vector<FrameRows> rows_between(const FrameRows& first, Index height) {
  std::vector<FrameRows> sets;
  std::set<Index> offsets{0};
  for (const Index eighths : {4, 2, 6, 1, 5, 3, 7}) {
    const Index offset = eighths * first.step / 8;
    const bool fits_below = first.first + offset + (first.count - 1) * first.step < height;
    const Index top = first.first + offset - (fits_below ? 0 : first.step);
    if (offsets.insert(offset).second && top >= 0) sets.push_back({top, first.count, first.step});
  }
  return sets;
}

}  // namespace

Survey survey_scan(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
                   const std::vector<Travel>& travels, const std::function<void()>& require_room) {
  const FrameFlags& flags = settings.frames;
  const Frames& projections = scan.projections();
  Survey survey;
  References references = find_beam(comm, scan, settings, survey);
  survey.repair_margin = on_first_rank(comm, [&] {
                           return Positions{repair_margin_of(settings.rows, survey.frames, references)};
                         }).front();

  Positions left_out = merged(excluded(comm, projections, scan, flags), without_angles(scan));
  std::vector<float> values = gather_rows(comm, projections, references.rows);
  const Images counts{values, references.rows.count, projections.width()};
  left_out = on_first_rank(comm, [&] {
    if (!flags.are_attenuation) references.equalize(projections, {0, projections.count()}, values);
    Positions bad = left_out;
    if (!flags.keeps_bad_frames) {
      bad = merged(bad, flags.are_attenuation ? blank_frames(counts)
                                              : bad_projections(counts, references.flat, references.dark));
    }
    if (std::ssize(bad) + 2 > projections.count()) {
      fail<UsageError>(
          "Of the {} projections in {}, the frames {} are blank, without beam or were never written.",
          projections.count(), scan.projections().name(), list_frames(projections, bad));
    }
    if (!flags.are_attenuation && !flags.flat_scale) check_values(counts, bad, references, scan);
    return bad;
  });

  const std::vector<FrameRows> others = rows_between(references.rows, projections.height());
  Orientation& orientation = survey.orientation;
  for (auto next = others.begin();; ++next) {
    orientation = on_first_rank(comm, [&] {
                    const Images images{values, references.rows.count, projections.width()};
                    return std::vector{find_orientation(device, settings,
                                                        {scan, survey.frames, left_out, travels, images,
                                                         references, next != others.end(), require_room})};
                  }).front();
    if (!orientation.needs_other_rows) break;
    values = together(comm, [&] { return std::vector<float>(scratch_size(projections)); });
    references = References(comm, survey.frames, flags, *next, values);
    values = gather_rows(comm, projections, *next);
    if (comm.rank() == 0 && !flags.are_attenuation)
      references.equalize(projections, {0, projections.count()}, values);
  }
  const std::vector<double> angles =
      angles_of(scan, settings.sweep ? settings.sweep : orientation.found_sweep);
  survey.geometry = {.columns = projections.width(),
                     .center = orientation.center,
                     .slice_width = orientation.slice_width,
                     .tilt = settings.tilt.value_or(0) * kDegree};
  const Alignment of_all = alignment_of(orientation, scan, travels);
  survey.alignment.lean = of_all.lean;
  for (const Index position : kept_positions(projections.count(), left_out)) {
    survey.geometry.angles.push_back(angles[position]);
    if (!of_all.shifts.empty()) survey.alignment.shifts.push_back(of_all.shifts[position]);
  }
  survey.frames.projections = without(projections, left_out);
  return survey;
}

Geometry Survey::volume_geometry(const Settings& settings, Index rows) const {
  Geometry some = geometry_of(rows);
  some.height = settings.height;
  return some;
}

Iteration Survey::iteration(const Settings& settings) const {
  // Blank rows have no density, and the weight must not be 0.
  constexpr double kLeastDensity = 1e-9;
  Iteration all{settings.iterations.value(), settings.is_positive};
  if (settings.tv_weight) all.tv_weight = *settings.tv_weight * std::max(orientation.density, kLeastDensity);
  return all;
}

std::vector<double> Survey::swept_centers(const Settings& settings) const {
  std::vector<double> centers = settings.swept_centers();
  for (double& center : centers) center = settings.binned(center, geometry.columns);
  return centers;
}

FrameSets all_frames(const Scan& scan, const FrameFlags& flags) {
  const FrameSets frames{scan.projections(), scan.flats(), scan.darks()};
  return flags.has_mean_flat || flags.are_attenuation ? frames : with_flat_series(frames, scan.flat_series());
}

Footprint survey_footprint(const Scan& scan, const Settings& settings, bool with_whole_frames) {
  const FrameSets frames = all_frames(scan, settings.frames);
  // The flat and the dark, and the values among which a quantile is found.
  const Index other_images = References::values_per_pixel(std::ssize(frames.series)) + 40;
  const Frames& projections = scan.projections();
  const Index rows = spread_rows(0, projections.height()).count;
  const Index images =
      std::max(projections.count(), scan.flats().count() + scan.darks().count() + kLargestGroup);
  return Footprint{orientation_bytes(scan, frames, settings, rows),
                   (images + other_images) * rows * projections.width() * kValueBytes} +
         (with_whole_frames ? WholeFrames::footprint(frames) : Footprint());
}

}  // namespace weft::tomo
