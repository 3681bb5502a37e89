#pragma once

#include <string>
#include <vector>

#include "io/scan.hpp"

namespace weft::tomo {

struct FrameSets {
  Frames projections{};
  Frames flats{};
  Frames darks{};
  /// Those of the flats between which the beam is interpolated in time: none, or two or more.
  std::vector<FlatSeries> series{};
};

/// More series are merged with their neighbours.
inline constexpr Index kMostFlatSeries = 8;

/// Keeps only the flats of those series that are nearest in time to some projection, and sets `series`.
FrameSets with_flat_series(FrameSets frames, std::vector<FlatSeries> series);

/// The frames but for those at these positions.
Frames without(const Frames& frames, const std::vector<Index>& positions);

/// The numbers in their stack of the frames at these rising positions, as in "7,100-105".
std::string list_frames(const Frames& frames, const std::vector<Index>& positions);
std::string list_runs(const std::vector<Index>& numbers);

/// Collective. Each rank reads a share of the frames, and rank 0 alone gets those rows of them all.
std::vector<float> gather_rows(const Communicator& comm, const Frames& frames, const FrameRows& rows);

}  // namespace weft::tomo
