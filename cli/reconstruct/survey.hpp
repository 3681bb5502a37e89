#pragma once

#include <vector>
#include <weftfft/tomo.hpp>

#include "cli/reconstruct/chunking.hpp"
#include "cli/reconstruct/frame_sets.hpp"
#include "cli/reconstruct/settings.hpp"
#include "io/scan.hpp"

namespace weft::cli {

/// What a few rows of every frame tell about a scan. The rows are spread over the detector, so the slices,
/// the budgets and the number of ranks do not change it.
struct Survey {
  /// The frames that are used.
  FrameSets frames{};
  /// Of the projections that are used, with its centre and slice width, and one row.
  tomo::Geometry geometry{};
  /// The rows above and below the slices from which their bad pixels may be repaired.
  Index repair_margin = 0;

  [[nodiscard]] tomo::Geometry geometry_of(Index rows) const {
    tomo::Geometry some = geometry;
    some.rows = rows;
    return some;
  }
};

/// Collective. Throws UsageError for a scan that would give wrong slices.
Survey survey_scan(const Communicator& comm, const Device& device, const Scan& scan,
                   const Settings& settings);

Footprint survey_footprint(const Scan& scan, const Settings& settings);

}  // namespace weft::cli
