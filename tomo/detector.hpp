#pragma once

#include <algorithm>
#include <array>
#include <weftfft/types.hpp>

// What the host and the kernels know of detectors.
namespace weft::tomo {

/// The most pixels across a gap between a detector's modules.
inline constexpr Index kWidestGap = 40;
/// The rows above and below a pixel that tell whether it is a zinger.
inline constexpr Index kZingerReach = 2;

/// The highest counts of 10 to 32 bits, as floats. Detectors mark their gaps and dead pixels with these, and
/// in 16 bits also with the two values below.
inline constexpr auto kFullScales =
    std::to_array<float>({1023, 4095, 16383, 65533, 65534, 65535, 1048575, 2147483648.0F, 4294967296.0F});

inline bool is_full_scale(float count) { return std::ranges::find(kFullScales, count) != kFullScales.end(); }

}  // namespace weft::tomo
