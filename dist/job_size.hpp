#pragma once

#include "dist/estimate.hpp"

namespace weft {

inline constexpr int kMostRanks = 1 << 16;

/// The fewest such ranks, up to kMostRanks, on which the job fits with the cluster's transports, on any grid
/// and without falling back to streaming. Past one node it is a number of whole nodes, and past 128 nodes it
/// may be 2% too high.
std::optional<int> fewest_ranks(Request request, Cluster cluster);

/// For a refusal of arrays in that place: " It fits on 16 ranks, or on these 4 with the arrays in host
/// memory."
std::string where_it_fits(const Request& request, Residence residence, const Cluster& cluster);

}  // namespace weft
