#pragma once

#include <span>
#include <string>
#include <vector>
#include <weftfft/tomo.hpp>

#include "tomo/pipeline/frame_sets.hpp"

namespace weft::tomo {

/// What has been repaired in the slices' rows, over all ranks and frames.
struct RepairLog {
  Index bad_pixels = 0;
  /// In projections, flats and darks.
  Index zingers = 0;
  /// Rows that see no beam in most of their columns.
  std::vector<Index> unlit_rows{};
  /// Why the slices cannot be made, once a part of some projections has been found missing. Else it is empty.
  std::string refusal{};

  /// Collective. Adds a band, given this rank's counts for each of its rows. With `admits_loss` there is no
  /// refusal.
  void add(const Communicator& comm, const Frames& projections, const Interval& band,
           std::span<const RepairCounts> counts, std::span<const Index> reference_outliers, bool admits_loss);
};

}  // namespace weft::tomo
