#pragma once

#include <vector>
#include <weftfft/tomo.hpp>

#include "io/scan.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/frame_sets.hpp"
#include "tomo/pipeline/settings.hpp"

namespace weft::tomo {

/// What a few rows of every frame tell about a scan. The rows are spread over the detector, so the slices,
/// the budgets and the number of ranks do not change it.
struct Survey {
  /// The frames that are used.
  FrameSets frames{};
  /// Of the projections that are used, with its centre and slice width, and one row.
  Geometry geometry{};
  /// The rows above and below the slices from which their bad pixels may be repaired.
  Index repair_margin = 0;

  [[nodiscard]] Geometry geometry_of(Index rows) const {
    Geometry some = geometry;
    some.rows = rows;
    return some;
  }
};

/// Collective. Throws UsageError for a scan that would give wrong slices.
Survey survey_scan(const Communicator& comm, const Device& device, const Scan& scan,
                   const Settings& settings);

Footprint survey_footprint(const Scan& scan, const Settings& settings);

}  // namespace weft::tomo
