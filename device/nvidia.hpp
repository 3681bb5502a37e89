#pragma once

#include <string_view>

#include "device/limits.hpp"

namespace weft {

/// The part of the dialect that takes PTX, which NVIDIA's compilers accept in CUDA and in OpenCL alike. It
/// needs INLINE, for a function that may be overloaded. Only limits from with_nvidia_cache() lead to its use.
extern const std::string_view kPtxPrelude;

/// Adds what steers the use of an NVIDIA GPU's L2 cache. `sm` is 90 for compute capability 9.0.
Limits with_nvidia_cache(Limits limits, int sm, Bytes cache_bytes);

}  // namespace weft
