#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weft {

/// A dataset in an HDF5 file, or TIFF frames, which have no `dataset`.
struct Location {
  std::filesystem::path file{};
  /// From the root, as in "/exchange/data". Empty when only the file was named.
  std::string dataset{};

  friend bool operator==(const Location&, const Location&) = default;
};

/// "file.h5::/path" or "file.h5". The last "::" divides the two. Throws UsageError.
Location parse_location(std::string_view text);

/// "other.h5::/path", or "/path" for a dataset in the file at hand, whose `file` is left empty; or TIFF
/// frames.
Location parse_dataset(std::string_view text);

std::string format_location(const Location& location);

}  // namespace weft
