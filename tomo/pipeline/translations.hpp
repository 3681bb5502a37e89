#pragma once

#include "tomo/pipeline/whole_frames.hpp"

// From the places of a sample's motors to the shifts of its image.
namespace weft::tomo {

/// A motor's place for each projection, in pixels. They count from 0, or if 0 is outside their range from its
/// nearer end.
struct Travel {
  Location location{};
  char axis = 'x';
  std::vector<double> pixels{};
};

/// Collective. Those of the scan's translations that move it by half a pixel or more, unless the settings
/// have no use for them. Throws UsageError where the size of a pixel or a place is not known.
std::vector<Travel> travels_of(Scan& scan, const Settings& settings);

/// Throws UsageError for shifts that leave the detector.
std::vector<Shift> shifts_by(const Motors& motors, const std::vector<Travel>& travels,
                             const Frames& projections);

/// Beamlines differ on which way each translation points. So this tries them all, on the projections of the
/// geometry that are not left out, and takes the one that aligns those clearly best. Throws UsageError if
/// none does.
Motors find_motors(const std::vector<Travel>& travels, const Geometry& geometry, WholeFrames& frames,
                   const FrameRows& rows);

}  // namespace weft::tomo
