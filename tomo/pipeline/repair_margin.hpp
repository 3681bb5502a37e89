#pragma once

#include "tomo/pipeline/references.hpp"

namespace weft::tomo {

/// On one rank. The rows above and below the slices from which their bad pixels may be repaired. `references`
/// are those of a few rows anywhere in the beam.
Index repair_margin_of(const Interval& slices, const FrameSets& frames, const References& references);

}  // namespace weft::tomo
