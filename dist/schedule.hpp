#pragma once

#include <array>
#include <string>
#include <vector>

#include "dist/decomposition.hpp"
#include "dist/steps.hpp"
#include "local/planner/budget.hpp"
#include "transpose/topology.hpp"

namespace weft {

struct FilterDesign;

/// All that one rank does and needs for a distributed job, as data.
struct Schedule {
  /// "512x512x512 r2c f32 transform"
  std::string title{};
  /// What the caller knows the two directions as.
  std::array<std::string_view, 2> calls{name_of(Direction::forward), name_of(Direction::inverse)};
  Mode mode = Mode::fast;
  Decomposition decomposition{};
  Box input_box{};
  Box output_box{};
  Signature signature{};
  Resources resources{};
  /// Of both directions.
  std::vector<Exchange> exchanges{};
  std::array<std::vector<Step>, 2> steps{};
  /// The next call's exchanges whose receive buffers are free as soon as a call ends.
  int cleared_at_end = 0;
  /// The buffer of exchanges in rounds between host arrays.
  Bytes host_exchange_bytes = 0;
  MemoryUse memory{};
};

/// The largest pencil that any rank holds on the way.
Bytes largest_share(const Problem& problem, const Decomposition& decomposition);

Schedule make_schedule(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                       int rank, const Limits& limits, const Candidate& candidate = {});

/// Forward only, from the problem's input boxes to its output boxes.
Schedule make_redistribution_schedule(const Problem& problem, const Topology& topology, int rank,
                                      const Limits& limits, const Candidate& candidate = {});

/// Its two directions are kApply and kAdjoint. The output box is this rank's part of the spectrum.
Schedule make_filter_schedule(const FilterDesign& design, const Problem& problem,
                              const Decomposition& decomposition, const Topology& topology, int rank,
                              const Limits& limits, const Candidate& candidate = {});

}  // namespace weft
