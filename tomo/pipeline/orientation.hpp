#pragma once

#include <optional>
#include <vector>

#include "io/scan.hpp"
#include "tomo/host_images.hpp"
#include "tomo/pipeline/references.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/pipeline/translations.hpp"

// A scan's angles and its rotation axis, from the flags, the file or the projections themselves.
namespace weft::tomo {

struct Orientation {
  std::optional<Sweep> found_sweep{};
  double center = 0;
  /// Of a centre that was found.
  double uncertainty = 0;
  /// In radians.
  double lean = 0;
  std::optional<Motors> motors{};
  /// The sample's usual attenuation per pixel, if the method needs that.
  double density = 0;
  bool has_read_whole_frames = false;
  Index slice_width = 0;
  /// Nothing else is known, because the rows are blank.
  bool needs_other_rows = false;
};

/// One for each of the scan's projections: the sweep's if there is one, and else the file's.
std::vector<double> angles_of(const Scan& scan, const std::optional<Sweep>& sweep);

/// The slices' width, if the angles alone decide it.
std::optional<Index> width_by_angles(const Scan& scan, const Settings& settings);

/// What a survey has read and settled so far.
struct SurveyedRows {
  const Scan& scan;
  /// With all projections.
  const FrameSets& frames;
  const std::vector<Index>& left_out;
  const std::vector<Travel>& travels;
  Images counts;
  const References& references;
  bool has_other_rows;
  /// Throws MemoryError unless WholeFrames fit.
  std::function<void()> require_room;
};

/// On one rank, from some rows of all the projections. Throws UsageError where those that are not left out
/// miss angles that the slices need, and for what cannot be found.
Orientation find_orientation(const Device& device, const Settings& settings, const SurveyedRows& rows);

/// The alignment of all the scan's projections.
Alignment alignment_of(const Orientation& orientation, const Scan& scan, const std::vector<Travel>& travels);

/// What find_orientation() takes on the device, without whole frames.
Bytes orientation_bytes(const Scan& scan, const FrameSets& frames, const Settings& settings, Index rows);

}  // namespace weft::tomo
