#pragma once

#include "tomo/center.hpp"

// What a whole turn shows whatever its tilt. Two pixels of a row that lie equally far on either side of the
// centre see the same circles of the sample pass by, one after the other. So their means over the turn are
// alike. Only without a tilt is a single projection the mirror image of its opposite.
namespace weft::tomo {

/// Throws UsageError for angles that leave a wedge out, and where no centre stands out.
Center tilted_center(const RowSource& scan, const Geometry& geometry);

/// Whether the projections of a whole turn lead on from one to the next, and yet do not mirror their
/// opposites: about neither the geometry's centre, that of the turn, nor the one at which they match best.
bool looks_tilted(const RowSource& scan, const Geometry& geometry);

}  // namespace weft::tomo
