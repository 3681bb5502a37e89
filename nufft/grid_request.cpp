#include "nufft/grid_request.hpp"

#include <algorithm>
#include <cmath>

#include "core/box.hpp"
#include "core/element.hpp"
#include "nufft/router.hpp"

namespace weft::nufft {

Request grid_request(const Design& design, Index points, const Options& options) {
  Request request = request_for(design.grid_transform(), {.memory_budget = options.memory_budget,
                                                          .host_budget = options.host_budget,
                                                          .mode = Mode::fast,
                                                          .grid = options.grid,
                                                          .transport = options.transport,
                                                          .ghosts = design.ghosts(),
                                                          .formulas = design.corrections()});
  request.problem.gridding = design.gridding();
  request.problem.further_bytes = [design, points](const Box& box, int ranks) {
    const Bytes value = bytes_of(design.transform.element);
    const Index own = ceil_div(points, ranks);
    // A rank may have more than its share of the grid, or none of it.
    const auto held = static_cast<Index>(
        std::ceil(static_cast<double>(points) *
                  (static_cast<double>(box.size()) / static_cast<double>(product(design.grid)))));
    // Past this, no budget is enough.
    if (std::max(own, held) > kMostPoints) return kMaxElements;
    const Bytes alone = own * value + Gridder::bytes_for(design, held);
    if (ranks == 1) return alone;
    // The coordinates arrive before they are sorted.
    return alone + Router::bytes_for(design, {{own}, {held}}) + held * design.axes() * value;
  };
  return request;
}

}  // namespace weft::nufft
