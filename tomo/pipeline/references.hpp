#pragma once

#include <span>
#include <vector>

#include "tomo/pipeline/frame_sets.hpp"
#include "tomo/pipeline/settings.hpp"

namespace weft::tomo {

/// A scan's mean flat and dark over some rows, at the projections' usual exposure.
struct References {
  /// The floats that it holds for each pixel, while it is made.
  static Index values_per_pixel(Index series) { return 5 + (series > 0 ? series + 1 : 0); }

  /// Collective. `scratch` holds one row of a group of frames, or more. Without darks the dark is 0, and
  /// without flats the flat is 1 above it.
  References(const Communicator& comm, const FrameSets& frames, const FrameFlags& flags,
             const FrameRows& frame_rows, std::span<float> scratch);

  /// Brings the counts of some projections to the usual exposure.
  void equalize(const Frames& projections, const Interval& batch, std::span<float> counts) const;

  FrameRows rows;
  std::vector<float> flat;
  std::vector<float> dark;
  /// For each series of flats, an image of its beam over that of `flat`.
  std::vector<float> beam_ratios;
  /// For each row, the values of single flats and darks that this rank has replaced.
  std::vector<Index> outliers;
};

/// Whether References::equalize() would change any of them.
bool differ_in_exposure(const Frames& projections);

/// What brings each flat's signal to the projections' usual exposure.
std::vector<double> exposure_ratios(const FrameSets& frames);

}  // namespace weft::tomo
