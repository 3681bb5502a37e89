#pragma once

#include "local/planner/shared_block.hpp"

// The time that kernels which wait for memory are expected to take, as a multiple of a copy's.
namespace weft {

double copies_alone(const PassPlan& plan);
/// For two passes in one kernel, between which planes of so many bytes wait in the cache.
double copies_fused(const Halves& halves, Bytes plane_bytes, const Limits& limits);

}  // namespace weft
