#pragma once

#include <string>
#include <string_view>

// The parts of SVG that plots have in common. Texts are markup, so users' text must be escaped first.
namespace weft::svg {

/// Markup, for SVG or HTML, that shows `text` as it is.
std::string escaped(std::string_view text);

/// A picture on white, which can stand alone or inside a page.
std::string picture(int width, int height, std::string_view title, std::string_view content);

/// `anchor` is "start", "middle" or "end", and `more` holds further attributes.
std::string text_at(double x, double y, std::string_view anchor, std::string_view text,
                    std::string_view more = "");

/// A panel's frame, over the lines of the path `grid`.
std::string frame(double left, double top, double right, double bottom, std::string_view grid);

/// `corners` is "x,y x,y ...", and `dashes` is "none" or lengths such as "6 4".
std::string polyline(std::string_view corners, std::string_view colour, std::string_view dashes);

}  // namespace weft::svg
