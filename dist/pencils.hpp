#pragma once

#include "graph/pipeline.hpp"

namespace weft {

/// If the ranks' boxes before and after differ as two stages' pencils do, that transpose for one rank.
std::optional<AxisSwap> transpose_between(const std::vector<Box>& before, const std::vector<Box>& after,
                                          int rank);

}  // namespace weft
