#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The attribute `axes`, in which Data Exchange and NeXus name the axes of a stack.
namespace weft {

/// From a list such as "theta:y:x".
std::vector<std::string> split_axis_names(std::string_view list);

/// Whether it is one of the names that rotation stages go by.
bool is_angle_name(std::string_view name);

/// The stored axes along which frames, rows and columns run. Three names are needed, and what they leave open
/// stays in that order. Data Exchange's x runs along a row; NeXus files use the letter either way.
std::array<std::size_t, 3> axes_from(const std::vector<std::string>& names, bool is_x_along_rows);

}  // namespace weft
