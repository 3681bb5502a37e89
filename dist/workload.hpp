#pragma once

#include "dist/decomposition.hpp"
#include "graph/pipeline.hpp"
#include "transpose/topology.hpp"

namespace weft {

/// What a rank's calls expect of their arrays.
Signature signature_of(const Problem& problem, const Decomposition& decomposition, int rank);

/// One rank's stages and reshapes, for a transform, a filter or a redistribution.
Workload workload_of(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                     int rank, const Limits& limits, Mode mode = Mode::fast);

}  // namespace weft
