#pragma once

#include "dist/pipeline.hpp"
#include "dist/schedule.hpp"

namespace weft {

/// Adds one direction of a lean or streamed call, whose pieces are `candidate.divisor` times smaller than
/// `share`.
void add_rounds(Schedule& schedule, const Pipeline& pipeline, Direction direction, const Limits& limits,
                const Candidate& candidate, Bytes share);

}  // namespace weft
