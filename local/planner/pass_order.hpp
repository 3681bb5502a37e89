#pragma once

#include "device/limits.hpp"
#include "local/pass.hpp"

namespace weft {

/// passes_along() for a box that the device takes whole, in the order that is expected to be fastest. Only
/// neighbours in that order can be fused, and the smallest plane need not be that of the last two axes.
std::vector<Pass> fastest_passes(const Transform& transform, Direction direction,
                                 const std::vector<int>& axes, const Form& form, const Limits& limits);

}  // namespace weft
