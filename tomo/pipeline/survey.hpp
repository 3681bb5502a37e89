#pragma once

#include <vector>
#include <weftfft/tomo.hpp>

#include "io/scan.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/frame_sets.hpp"
#include "tomo/pipeline/orientation.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/solver.hpp"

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
  Orientation orientation{};
  /// Of the projections that are used.
  Alignment alignment{};

  /// A filter would spread stripes, and alignment would move them. They then go first, and not from the
  /// sinograms.
  [[nodiscard]] bool removes_stripes_first(const Settings& settings) const {
    return settings.ring_width && (settings.has_filter() || alignment.moves_images());
  }
  [[nodiscard]] Geometry geometry_of(Index rows) const {
    Geometry some = geometry;
    some.rows = rows;
    return some;
  }
  /// The same with the height of a tilted volume.
  [[nodiscard]] Geometry volume_geometry(const Settings& settings, Index rows) const;
  /// For an iterative method.
  [[nodiscard]] Iteration iteration(const Settings& settings) const;
  /// For a sweep, in the columns of the geometry.
  [[nodiscard]] std::vector<double> swept_centers(const Settings& settings) const;
};

/// Collective. Throws UsageError for a scan that would give wrong slices. Rank 0 calls `require_room` before
/// it reads whole frames.
Survey survey_scan(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
                   const std::vector<Travel>& travels, const std::function<void()>& require_room);

/// The scan's frames before any is found bad.
FrameSets all_frames(const Scan& scan, const FrameFlags& flags);
Footprint survey_footprint(const Scan& scan, const Settings& settings, bool with_whole_frames);

}  // namespace weft::tomo
