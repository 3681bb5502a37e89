#pragma once

#include <optional>
#include <vector>

#include "core/transform.hpp"
#include "dist/decomposition.hpp"
#include "local/planner/route.hpp"
#include "transpose/wiring.hpp"

namespace weft {

class FilterPasses;

/// What joins two legs.
struct Crossing {
  Exchange exchange{};
  /// If the last pass before it can fill one chunk at a time: the axis that the chunks cut.
  std::optional<int> chunk_axis{};
  /// The boxes before and after, for a crossing that packs and unpacks.
  Box before{};
  Box after{};
  /// For a crossing from pencils to pencils: the turn, and the shapes of rank 0's boxes.
  std::optional<Turn> turn{};
  Shape largest_before{};
  Shape largest_after{};
};

/// One rank's way through a call: legs of passes with a crossing between each two, before memory is assigned.
struct Itinerary {
  std::vector<Leg> legs{};
  std::vector<Crossing> crossings{};
};

inline int slowest_batch_axis(const Pass& pass) { return pass.kind != Kind::none && pass.axis == 0 ? 1 : 0; }

/// Only transposes can go in rounds in place, so outside fast mode they, and no copy of boxes, lead back to
/// the input's pencils.
Itinerary transform_itinerary(const Problem& problem, const Decomposition& decomposition,
                              const Wiring& wiring, int rank, Direction direction, Mode mode = Mode::fast);

/// From the problem's input boxes to the last stage's pencils, and back by the same way.
Itinerary filter_itinerary(const Problem& problem, const Decomposition& decomposition, const Wiring& wiring,
                           int rank, const FilterPasses& passes);

/// From the problem's input boxes to its output boxes.
Itinerary redistribution_itinerary(const Problem& problem, const Wiring& wiring, int rank);

}  // namespace weft
