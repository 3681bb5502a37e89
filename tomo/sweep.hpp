#pragma once

#include <optional>
#include <vector>
#include <weftfft/tomo.hpp>

namespace weft::tomo {

/// Evenly spaced angles from 0.
struct Sweep {
  double degrees = 180;
  /// Whether the last projection is at `degrees`, or one step short of it.
  bool has_end_point = false;

  /// In radians.
  [[nodiscard]] std::vector<double> angles(Index count) const;
};

/// Whether sinograms of attenuation span half a turn or a whole one, or nothing where they do not show it.
/// After a whole turn the last projection leads on to the first, and after half a turn to its mirror image.
/// The geometry's angles are only counted, and its centre is searched for unless it is given.
std::optional<Sweep> find_sweep(const Device& device, const Geometry& geometry, View sinograms);

}  // namespace weft::tomo
