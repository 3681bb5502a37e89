#pragma once

#include "dist/request.hpp"
#include "nufft/design.hpp"

namespace weft::nufft {

/// For a dry run: the grid's transform, with all else that a rank holds if the points lie evenly. Of the
/// options it takes the budgets, the grid and the transport.
Request grid_request(const Design& design, Index points, const Options& options);

}  // namespace weft::nufft
