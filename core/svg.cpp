#include "core/svg.hpp"

#include <fmt/format.h>

namespace weft::svg {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : text) {
    switch (c) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      case '\'': markup += "&#39;"; break;
      default: markup += c;
    }
  }
  return markup;
}

std::string picture(int width, int height, std::string_view title, std::string_view content) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' role='img' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n<title>{2}</title>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{3}</svg>\n",
      width, height, title, content);
}

std::string text_at(double x, double y, std::string_view anchor, std::string_view text,
                    std::string_view more) {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}' {}>{}</text>\n", x, y, anchor, more, text);
}

std::string frame(double left, double top, double right, double bottom, std::string_view grid) {
  return fmt::format(
      "<path stroke='#e4e4e4' d='{}'/><path fill='none' stroke='#888' d='M{} {}H{}V{}H{}Z'/>\n", grid, left,
      top, right, bottom, left);
}

std::string polyline(std::string_view corners, std::string_view colour, std::string_view dashes) {
  return fmt::format(
      "<polyline fill='none' stroke='{}' stroke-width='1.3' stroke-dasharray='{}' points='{}'/>\n", colour,
      dashes, corners);
}

}  // namespace weft::svg
