#pragma once

#include <weftfft/plan.hpp>

#include "dist/problem.hpp"
#include "graph/budget.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// A problem, with what the caller has fixed. The chooser picks the rest.
struct Request {
  Problem problem{};
  MemoryTerms terms{};
  std::optional<Grid> grid{};
  std::optional<Transport> transport{};
  bool tune = false;
  /// The commands own their arrays, so they take one of these placements if it fits in the fast mode.
  std::vector<Placement> preferred_placements{};
  /// Fixed by tuning, as describe() words a decomposition. A text that names none fixes nothing.
  std::string decomposition{};
  /// Also by tuning. It matters only where `mpi` carries messages between nodes.
  bool uses_alltoallv = false;
};

/// Leaves out the options' boxes. Throws UsageError for a transform or options that make no sense.
Request request_for(const Transform& transform, const Options& options);

/// Collective. The same with the boxes, and the ranks must all ask for the same.
Request agreed_request(const Communicator& world, const Transform& transform, const Options& options);

enum class Coverage { tiling, any };

/// Collective. Every rank's box, checked against the array's shape. `name` says which boxes they are.
std::vector<Box> gather_boxes(const Communicator& world, const Box& mine, const Shape& shape,
                              Coverage coverage, std::string_view name);

/// For require_same(): the options that all ranks must have in common, but for their boxes.
std::string summary_of(const Request& request);

}  // namespace weft
