#include "io/tiff_pages.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <sstream>

#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

constexpr Bytes kLargestBlock = 16_GiB;

// ImageJ's description has a line of key=value for each.
std::optional<double> imagej_number(const std::string& description, const std::string& key) {
  if (!description.starts_with("ImageJ=")) return {};
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key + '=')) return read_number<double>(line.substr(key.size() + 1));
  }
  return {};
}

TiffPage current_page(const TiffFile& file) {
  const TiffImage image{file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                        file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                        file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
                        file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)};
  if (const int samples = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1); samples != 1) {
    file.refuse(
        fmt::format("it has {} colours, and weftfft reads grey values. If these are frames, save them "
                    "with tifffile's photometric='minisblack'",
                    samples));
  }
  if (file.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1) file.refuse("a page holds a whole volume");
  const bool is_integer = image.format == SAMPLEFORMAT_UINT || image.format == SAMPLEFORMAT_INT;
  const bool is_wide = image.bits == 32 || image.bits == 64;
  if (!(is_integer && (is_wide || image.bits == 8 || image.bits == 16)) &&
      !(image.format == SAMPLEFORMAT_IEEEFP && is_wide)) {
    file.refuse(fmt::format(
        "its values of {} bits are neither integers of 8, 16, 32 or 64 bits nor floats of 32 or 64",
        image.bits));
  }
  const auto block =
      static_cast<Bytes>(TIFFIsTiled(file.get()) != 0 ? TIFFTileSize(file.get()) : TIFFStripSize(file.get()));
  file.require(block > 0);
  if (std::max(image.rows, image.columns) > kLongestSide || block > kLargestBlock) {
    file.refuse(fmt::format("its frames are {}x{}, in parts of {}. The limits are {} pixels a side, and {}",
                            image.rows, image.columns, format_bytes(block), kLongestSide,
                            format_bytes(kLargestBlock)));
  }
  return {.image = image, .directory = TIFFCurrentDirOffset(file.get()), .block_bytes = block};
}

void add_bare_frames(const TiffFile& file, double count, std::vector<TiffPage>& pages) {
  const Bytes frame = pages.front().image.rows * pages.front().image.row_bytes();
  const auto first = static_cast<Bytes>(TIFFGetStrileOffset(file.get(), 0));
  const Index stored = (static_cast<Bytes>(std::filesystem::file_size(file.name())) - first) / frame;
  const bool is_plain = pages.size() == 1 && TIFFIsTiled(file.get()) == 0 &&
                        file.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE;
  if (!is_plain || static_cast<double>(stored) < count) {
    file.refuse(fmt::format("it is cut short, with {} of its {} frames",
                            is_plain ? stored : std::ssize(pages), count));
  }
  pages.resize(static_cast<std::size_t>(count), TiffPage(pages.front()));
  for (Index i = 0; i < std::ssize(pages); ++i) pages[i].bare_values = first + i * frame;
}

}  // namespace

std::vector<TiffPage> pages_of(const TiffFile& file) {
  const std::string description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const auto number = [&](const char* key, double if_absent) {
    return imagej_number(description, key).value_or(if_absent);
  };
  if (description.find("\"truncated\": true") != std::string::npos)
    file.refuse("it has tags for its first frame alone. Save it without tifffile's `truncate`");
  // tifffile calls the frames of a plain stack channels, so only a second long axis is in doubt.
  if (std::max({number("channels", 1), number("slices", 1), number("frames", 1)}) !=
      number("channels", 1) * number("slices", 1) * number("frames", 1))
    file.refuse("it is a hyperstack. Save one channel at one time as a stack");

  std::vector<TiffPage> pages;
  while (true) {
    if ((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
      pages.push_back(current_page(file));
    if (TIFFLastDirectory(file.get()) != 0) break;
    if (TIFFReadDirectory(file.get()) != 1)
      file.refuse(fmt::format("it is cut short or damaged after {} frames", pages.size()));
  }
  if (pages.empty()) file.refuse("it has only thumbnails");
  if (const double count = number("images", 0); count > static_cast<double>(pages.size()))
    add_bare_frames(file, count, pages);

  // ImageJ's function 0 is a straight line.
  if (number("cf", -1) != 0) return pages;
  for (TiffPage& page : pages) {
    page.scale = number("c1", 1);
    page.offset = number("c0", 0);
  }
  return pages;
}

}  // namespace weft
