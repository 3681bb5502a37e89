#pragma once

#include <optional>
#include <vector>

#include "io/scan.hpp"
#include "tomo/host_images.hpp"
#include "tomo/pipeline/references.hpp"
#include "tomo/pipeline/settings.hpp"

// A scan's angles and its rotation axis, from the flags, the file or the projections themselves.
namespace weft::tomo {

struct Orientation {
  std::optional<Sweep> found_sweep{};
  double center = 0;
  Index slice_width = 0;
  /// Nothing else is known, because the rows are blank.
  bool needs_other_rows = false;
};

/// One for each of the scan's projections: the sweep's if there is one, and else the file's.
std::vector<double> angles_of(const Scan& scan, const std::optional<Sweep>& sweep);

/// On one rank, from some rows of all the projections. Throws UsageError where those that are not left out
/// miss angles that the slices need, and for what cannot be found.
Orientation find_orientation(const Device& device, const Scan& scan, const Settings& settings,
                             const Images& counts, const References& references,
                             const std::vector<Index>& left_out, bool has_other_rows);

/// What that takes on the device.
Bytes orientation_bytes(const Scan& scan, const Settings& settings, Index rows);

}  // namespace weft::tomo
