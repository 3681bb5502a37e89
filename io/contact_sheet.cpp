#include "io/contact_sheet.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic.hpp"

namespace weft {
namespace {

constexpr Index kGlyphRows = 5;
constexpr Index kGlyphColumns = 3;
// Each octal digit is a row, from the top.
constexpr std::string_view kCharacters = "0123456789.-";
constexpr std::array<unsigned, kCharacters.size()> kGlyphs{075557, 026227, 071747, 071717, 055711, 074717,
                                                           074757, 071111, 075757, 075717, 000002, 000700};
constexpr Index kLeastTile = 256;

// As much of the text as fits `width`, with each dot as a square of `dot` pixels.
void draw_label(GreyImage& sheet, Index top, Index left, Index width, Index dot, std::string_view text) {
  const Index pitch = (kGlyphColumns + 1) * dot;
  for (Index y = 0; y < kGlyphRows * dot; ++y) {
    for (Index x = 0; x < std::min(width, std::ssize(text) * pitch); ++x) {
      const Index column = x % pitch / dot;
      const Index bit = (kGlyphRows - y / dot) * kGlyphColumns - 1 - column;
      if (column < kGlyphColumns && (kGlyphs.at(kCharacters.find(text[x / pitch])) >> bit & 1U) != 0)
        sheet.pixels[(top + y) * sheet.width + left + x] = 255;
    }
  }
}

// The means of squares of `bin` pixels.
std::vector<float> binned(const std::vector<float>& slice, const Shape& shape, Index bin) {
  const Index columns = ceil_div(shape[1], bin);
  std::vector<float> means(ceil_div(shape[0], bin) * columns);
  for (Index y = 0; y < shape[0]; ++y) {
    for (Index x = 0; x < shape[1]; ++x) {
      const Index count = std::min(bin, shape[0] - y / bin * bin) * std::min(bin, shape[1] - x / bin * bin);
      means[y / bin * columns + x / bin] += slice[y * shape[1] + x] / static_cast<float>(count);
    }
  }
  return means;
}

}  // namespace

GreyImage contact_sheet(const Shape& shape, const std::vector<std::string>& labels,
                        const std::function<std::vector<float>(Index)>& read) {
  const Index count = std::ssize(labels);
  const auto across = static_cast<Index>(std::ceil(std::sqrt(count)));
  const Index longest = std::ranges::max(shape);
  // An eighth is left for the labels and the gaps.
  const Index room = kLongestSheetSide * 7 / 8 / across;
  const Index bin = ceil_div(longest, room);
  const Index zoom = std::max<Index>(1, std::min(room, kLeastTile) / longest);
  const Index columns = ceil_div(shape[1], bin);
  const Index height = ceil_div(shape[0], bin) * zoom;
  const Index width = columns * zoom;
  const Index dot = std::max<Index>(1, std::max(height, width) / 96);
  const Index header = (kGlyphRows + 3) * dot;
  const Index pitch = std::max(width, std::min(room, kLeastTile / 2)) + dot;

  // As in a preview, a few outliers do not set the contrast.
  std::vector<float> levels = binned(read(count / 2), shape, bin);
  std::erase_if(levels, [](float level) { return !std::isfinite(level); });
  levels.resize(std::max<std::size_t>(1, levels.size()));
  std::ranges::sort(levels);
  const float black = levels[levels.size() / 200];
  const float range = levels[levels.size() - 1 - levels.size() / 200] - black;

  GreyImage sheet{.height = ceil_div(count, across) * (header + height), .width = across * pitch - dot};
  sheet.pixels.resize(sheet.height * sheet.width);
  for (Index i = 0; i < count; ++i) {
    const Index top = i / across * (header + height);
    const Index left = i % across * pitch;
    draw_label(sheet, top + 2 * dot, left + dot, pitch - 2 * dot, dot, labels[i]);
    const std::vector<float> tile = binned(read(i), shape, bin);
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        const float part = (tile[y / zoom * columns + x / zoom] - black) / range;
        sheet.pixels[(top + header + y) * sheet.width + left + x] =
            static_cast<std::uint8_t>(part > 0 ? std::lround(255 * std::min(part, 1.0F)) : 0);
      }
    }
  }
  return sheet;
}

}  // namespace weft
