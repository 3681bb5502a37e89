#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/png.hpp"

namespace weft {

/// Slices side by side on one grey scale, each under its label. A label has digits, '.' and '-'. `read` gives
/// one slice, whose rows and columns `shape` has.
GreyImage contact_sheet(const Shape& shape, const std::vector<std::string>& labels,
                        const std::function<std::vector<float>(Index)>& read);

/// No sheet has more pixels on a side.
inline constexpr Index kLongestSheetSide = 4096;

}  // namespace weft
