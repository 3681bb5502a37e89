#include "transpose/names.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace weft {

std::string format_grid(Grid grid) { return format_shape({grid.p, grid.q}); }

Grid parse_grid(std::string_view text) {
  const Shape sides = parse_shape(text);
  if (sides.size() != 2 || std::ranges::min(sides) < 1 ||
      std::ranges::max(sides) > std::numeric_limits<int>::max()) {
    fail<UsageError>("Cannot read '{}' as a grid. Write two positive numbers, as in 4x2.", text);
  }
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
}

}  // namespace weft
