#pragma once

#include <span>
#include <vector>

#include "tomo/pipeline/frame_sets.hpp"
#include "tomo/pipeline/settings.hpp"

namespace weft::tomo {

/// A scan's mean flat and dark over some rows, at the projections' usual exposure.
struct References {
  /// The floats that it holds for each pixel, while it is made.
  static constexpr Index kValuesPerPixel = 5;

  /// Collective. `scratch` holds one row of a group of frames, or more. Without darks the dark is 0, and
  /// without flats the flat is 1 above it.
  References(const Communicator& comm, const FrameSets& frames, const FrameFlags& flags,
             const FrameRows& frame_rows, std::span<float> scratch);

  /// Brings the counts of some projections to the usual exposure.
  void equalize(const Frames& projections, const Interval& batch, std::span<float> counts) const;
  /// Takes each pixel's offset of the attenuation into the flat, or for frames of attenuation into the dark
  /// too.
  void absorb(std::span<const float> offsets, bool are_attenuation);

  FrameRows rows;
  std::vector<float> flat;
  std::vector<float> dark;
  /// For each row, the values of single flats and darks that this rank has replaced.
  std::vector<Index> outliers;
};

/// What brings each flat's signal to the projections' usual exposure.
std::vector<double> exposure_ratios(const FrameSets& frames);

}  // namespace weft::tomo
