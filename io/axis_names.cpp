#include "io/axis_names.hpp"

#include <algorithm>
#include <cctype>

namespace weft {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

}  // namespace

std::vector<std::string> split_axis_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char letter : list) {
    if (letter == ':' || letter == ',') {
      names.emplace_back();
    } else if (std::string_view(" []").find(letter) == std::string_view::npos) {
      names.back() += letter;
    }
  }
  return names;
}

bool is_angle_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower == "phi" ||
         std::ranges::any_of(std::array{"theta", "angle", "omega", "rot"},
                             [&](const char* part) { return lower.find(part) != std::string::npos; });
}

std::array<std::size_t, 3> axes_from(const std::vector<std::string>& names, bool is_x_along_rows) {
  if (names.size() != 3) return {0, 1, 2};
  const auto place_of = [&](std::string_view letter) {
    return static_cast<std::size_t>(std::ranges::find(names, letter, lower_case) - names.begin());
  };
  const std::size_t x = place_of("x");
  const std::size_t y = place_of("y");
  auto frames = static_cast<std::size_t>(std::ranges::find_if(names, is_angle_name) - names.begin());
  if (frames == 3) frames = is_x_along_rows && x < 3 && y < 3 ? 3 - x - y : 0;
  const std::size_t first = frames == 0 ? 1 : 0;
  const std::size_t second = 3 - frames - first;
  if (is_x_along_rows && x == first) return {frames, second, first};
  return {frames, first, second};
}

}  // namespace weft
