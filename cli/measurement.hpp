#pragma once

#include <optional>
#include <vector>
#include <weftfft/types.hpp>

#include "cli/results.hpp"
#include "transpose/communicator.hpp"

// What the benchmark makes of its raw numbers, and what it holds them against.
namespace weft::cli {

Spread spread_of(std::vector<double> seconds);

/// The steps that all the runs went through, each with its median time. There must be a run.
std::vector<Phase> median_steps(const std::vector<std::vector<Phase>>& runs);

/// The most that a checked transform and its inverse may change a value, as a part of the largest value.
double round_trip_bound(const Transform& transform);

/// The same for that many round trips. Under a tolerance it bounds the relative L2 error.
double round_trips_bound(const Transform& transform, std::optional<double> tolerance, Index trips);

/// Throws Error unless `error` is within that bound.
void check_round_trips(const Transform& transform, std::optional<double> tolerance, Index trips,
                       double error);

/// Collective. The least time in which each rank's `bytes` go to its device and back, from pinned memory and
/// both ways at once: the yardstick for a streamed transform. It takes at most `device_bytes` on the device.
double round_trip_copy_seconds(const Communicator& comm, const Device& device, Bytes bytes,
                               Bytes device_bytes);

}  // namespace weft::cli
