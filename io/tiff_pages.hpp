#pragma once

#include <cstdint>
#include <vector>
#include <weftfft/types.hpp>

#include "io/tiff.hpp"

namespace weft {

/// What all frames of a stack have in common.
struct TiffImage {
  Index rows = 0;
  Index columns = 0;
  int bits = 0;
  /// One of libtiff's SAMPLEFORMAT_ values.
  int format = 0;

  [[nodiscard]] Bytes row_bytes() const { return columns * bits / 8; }
  friend bool operator==(const TiffImage&, const TiffImage&) = default;
};

struct TiffPage {
  TiffImage image{};
  /// Where its tags are.
  std::uint64_t directory = 0;
  /// ImageJ gives a stack of over 4 GiB one directory, and its frames follow each other. This is where the
  /// values of such a frame are, and 0 for any other.
  Bytes bare_values = 0;
  /// Of a strip or a tile, unpacked.
  Bytes block_bytes = 0;
  /// ImageJ's calibration, by which it also stores signed integers: value = stored * scale + offset.
  double scale = 1;
  double offset = 0;
};

/// The frames of a file that was just opened, without thumbnails. Throws UsageError for a file that is cut
/// short, and for images that are not plain grey values.
std::vector<TiffPage> pages_of(const TiffFile& file);

}  // namespace weft
