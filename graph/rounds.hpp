#pragma once

#include "graph/builder.hpp"
#include "graph/candidate.hpp"
#include "graph/pipeline.hpp"

namespace weft {

/// Complex, if the data is so at any point.
Element widest_element(const Pipeline& pipeline);

/// Adds a lean or streamed call, whose pieces are `candidate.divisor` times smaller than `share`. Its
/// exchanges go in rounds, and no round overwrites what a later one sends.
void add_rounds(GraphBuilder& graph_builder, const Pipeline& pipeline, const Candidate& candidate,
                Bytes share);

}  // namespace weft
