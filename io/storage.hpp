#pragma once

#include <filesystem>
#include <string_view>
#include <vector>
#include <weftfft/types.hpp>

#include "io/location.hpp"

namespace weft {

/// What to make of parts of a dataset that were never written, which HDF5 reads as its fill value.
enum class Holes { allowed, refused };

inline constexpr std::string_view kCutShort = "Was the scan cut short?";

/// A box of a dataset that holds its values itself, which lies `shift` further on in the dataset that was
/// named.
struct StoredPart {
  Location location{};
  Box box{};
  Shape shift{};
};

struct Storage {
  /// Every file that the values depend on.
  std::vector<std::filesystem::path> files{};
  bool has_holes = false;
  /// They tile the dataset. There are none if it has holes, or is mapped in another way than by moving boxes.
  std::vector<StoredPart> parts{};
};

/// Makes sure that a dataset's values are all there and can be unpacked, since HDF5 gives zeros for some that
/// are not. Throws UsageError, naming what is missing; for a hole, the message ends with `remedy`.
Storage check_storage(const Location& location, Holes holes, std::string_view remedy = kCutShort);

/// The parts of a dataset that were never written, in it or in its sources. Throws UsageError for a hole in a
/// source that is mapped in another way than by moving a box.
std::vector<Box> find_holes(const Location& location);

}  // namespace weft
