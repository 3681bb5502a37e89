#pragma once

#include <string>
#include <weftfft/local_plan.hpp>

#include "device/limits.hpp"

namespace weft {

inline const std::vector<Kind> kAllKinds{Kind::c2c,  Kind::r2c,  Kind::dct1, Kind::dct2, Kind::dct3,
                                         Kind::dct4, Kind::dst1, Kind::dst2, Kind::dst3, Kind::dst4};

/// The test device's limits, cut down to those of a modest GPU, so that every device takes the same paths.
Limits modest_limits();
/// With a cache so small that a few KiB are enough for wide tiles, hints and fusion, if the device can fuse.
Limits cached_limits();
/// So small that lines of a few hundred points are long, grids overflow, and indices take 64 bits.
Limits tiny_limits();

/// Runs both directions on random data. Expects the reference's values within the bound, and no change to any
/// byte that the placement and the layouts leave alone. Returns the plan's report.
std::string expect_right(const Transform& transform, const LocalOptions& options = {},
                         const Limits& limits = modest_limits());
std::string expect_right(const Transform& transform, const LocalOptions& options, const Device& device);

}  // namespace weft
