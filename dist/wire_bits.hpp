#pragma once

#include "dist/decomposition.hpp"

namespace weft {

/// The narrowest mantissas with which all exchanges of a call keep to the problem's tolerance, for any data.
/// 0 stands for exact values.
int wire_bits(const Problem& problem, const Decomposition& decomposition);

}  // namespace weft
