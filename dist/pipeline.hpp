#pragma once

#include <optional>
#include <vector>

#include "core/transform.hpp"
#include "dist/decomposition.hpp"
#include "local/planner/buffer_plan.hpp"
#include "transpose/topology.hpp"

namespace weft {

class FilterPasses;

/// What joins two stages.
struct Reshape {
  Exchange exchange{};
  /// If the last pass before it can fill one chunk at a time: the axis that the chunks cut.
  std::optional<int> chunk_axis{};
  /// The boxes before and after, for a reshape that packs and unpacks.
  Box before{};
  Box after{};
  /// For a reshape from pencils to pencils: the axes that it swaps, and the shapes of rank 0's boxes.
  std::optional<AxisSwap> axis_swap{};
  Shape largest_before{};
  Shape largest_after{};
};

/// What one rank does in a call: stages of passes with a reshape between each two, before memory is assigned.
struct Pipeline {
  std::vector<Stage> stages{};
  std::vector<Reshape> reshapes{};
};

inline int slowest_batch_axis(const Pass& pass) { return pass.kind != Kind::none && pass.axis == 0 ? 1 : 0; }

/// Only transposes can go in rounds in place, so outside fast mode they, and no copy of boxes, lead back to
/// the input's pencils.
Pipeline transform_pipeline(const Problem& problem, const Decomposition& decomposition,
                            const Topology& topology, int rank, Direction direction, Mode mode = Mode::fast);

/// From the problem's input boxes to the last stage's pencils, and back by the same way.
Pipeline filter_pipeline(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                         int rank, const FilterPasses& passes);

/// From the problem's input boxes to its output boxes.
Pipeline redistribution_pipeline(const Problem& problem, const Topology& topology, int rank);

}  // namespace weft
