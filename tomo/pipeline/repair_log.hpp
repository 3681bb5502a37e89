#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>
#include <weftfft/tomo.hpp>

#include "tomo/pipeline/frame_sets.hpp"

namespace weft::tomo {

/// What has been repaired in some rows, over all ranks and frames.
struct RepairTotals {
  Index bad_pixels = 0;
  /// In projections, flats and darks.
  Index zingers = 0;
  /// Rows that see no beam in most of their columns.
  std::vector<Index> unlit_rows{};
};

struct RepairLog {
  /// For each row that has been read.
  std::map<Index, RepairTotals> rows{};
  /// Why the slices cannot be made, once a part of some projections has been found missing. Else it is empty.
  std::string refusal{};

  /// Collective. Adds a band, given this rank's counts for each row of its window. With `admits_loss` there
  /// is no refusal.
  void add(const Communicator& comm, const Frames& projections, const FrameRows& band, Index first_of_window,
           std::span<const RepairCounts> counts, std::span<const Index> reference_outliers, bool admits_loss);
  /// Adds those rows to the totals.
  void count(const FrameRows& some, RepairTotals& totals) const;
};

}  // namespace weft::tomo
