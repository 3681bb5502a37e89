#pragma once

#include "io/journal.hpp"
#include "tomo/pipeline/repair_log.hpp"
#include "tomo/pipeline/slice_encoder.hpp"

namespace weft::tomo {

/// What is known of the slices that are finished, over all ranks. A job that goes on starts from it.
struct Tally {
  /// The output's first so many.
  Index slices = 0;
  RepairTotals repairs{};
  ValueTally values{};
  /// For an iterative method: the slices that are solved together, and the largest residual of such a block.
  Index block_rows = 0;
  double residual = 0;
};

/// The name of the entry that counts the slices.
inline constexpr std::string_view kSlicesEntry = "slices";

/// As a journal's state. The second throws UsageError for one that is not whole.
Entries entries_of(const Tally& tally);
Tally tally_in(const Entries& entries);
/// The entry as one number, or that error.
Index count_in(const Entries& entries, std::string_view name);

}  // namespace weft::tomo
