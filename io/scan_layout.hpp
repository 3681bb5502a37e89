#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/location.hpp"
#include "io/quantities.hpp"

namespace weft {

/// Where the parts of a scan are.
struct ScanParts {
  /// A stack of frames.
  std::optional<Location> data{};
  /// For each frame of `data`: 0 a projection, 1 a flat, 2 a dark, 3 invalid.
  std::optional<Location> keys{};
  std::optional<Location> angles{};
  std::optional<Location> flats{};
  std::optional<Location> darks{};
  /// For each frame or each projection, how far its image has moved.
  std::optional<Location> shifts{};
};

struct ScanRequest {
  Location scan{};
  ScanParts parts{};
  /// The angles are given in another way.
  bool ignores_angles = false;
};

struct ScanLayout {
  /// With `data`, always.
  ScanParts parts{};
  /// A second list of keys, in which -1 marks projections that were taken only to check the alignment.
  std::optional<Location> control_keys{};
  std::optional<Setting> energy{};
  std::optional<Setting> distance{};
  std::optional<Setting> pixel_width{};
  std::optional<Setting> pixel_height{};
  /// Magnifications and binnings, where those pixels are the camera's. They are the sample's if all are 1.
  std::vector<Location> pixel_factors{};
  /// Of `data`, where a NeXus group names them. A dataset may name its own.
  std::vector<std::string> axis_names{};
  bool is_nexus = false;
  /// Whether the detector's columns, and its rows, run backwards.
  std::optional<Location> x_flipped{};
  std::optional<Location> y_flipped{};
  /// These may have a value for each frame.
  std::optional<Location> exposures{};
  std::vector<Location> translations{};
};

/// Finds a Data Exchange, NXtomo or other NeXus scan, on one rank. `scan` names a file, a scan's group in it,
/// or its frames. The `chosen` parts take the place of those found; one with no file is in the file of
/// `scan`. Throws UsageError, with a list of what is there, unless the choice is plain.
ScanLayout find_layout(const Location& scan, ScanParts chosen);

}  // namespace weft
