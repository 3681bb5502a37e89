#pragma once

#include <chrono>
#include <functional>

#include "transpose/communicator.hpp"

namespace weft::cli {

/// How long a trial waits for its device. A healthy call takes a few seconds on the slowest network.
inline constexpr std::chrono::seconds kCallTimeout{20};

/// Collective. This rank's median time for `work`, which must wait for its device. All ranks start each run
/// together, and all throw if one does.
double median_seconds(const Communicator& comm, const std::function<void()>& work);

}  // namespace weft::cli
