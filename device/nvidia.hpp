#pragma once

#include <string_view>
#include <weftfft/device.hpp>

#include "device/limits.hpp"

namespace weft {

/// The part of the dialect that takes PTX, which NVIDIA's compilers accept in CUDA and in OpenCL alike. It
/// needs INLINE, for a function that may be overloaded. Only limits from with_nvidia_rules() lead to its use.
extern const std::string_view kPtxPrelude;

/// Adds what steers speed on an NVIDIA GPU with so large an L2 cache. `sm` is 90 for compute capability 9.0.
Limits with_nvidia_rules(Limits limits, Backend backend, int sm, Bytes cache_bytes);

}  // namespace weft
