#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/hdf5.hpp"

// What a file holds, found by a walk through links of every sort that meets each object once.
namespace weft {

struct ListedArray {
  std::string path;
  Shape shape;

  /// A file may state extents whose product fits no integer.
  [[nodiscard]] double size() const;
};

struct Contents {
  /// The arrays of numbers, but for scalars and empty ones.
  std::vector<ListedArray> arrays;
  std::vector<ListedArray> empty_arrays;
  std::vector<std::filesystem::path> groups;
  /// A path and the reason for each object that is there but is damaged, or is in a later version of HDF5.
  std::vector<std::string> unreadable;
  /// "/entry/data is a link to moved.h5::/data"
  std::vector<std::string> dangling;
};

Contents contents_of(const hdf5::Handle& file);

/// For a message: the largest arrays, and the first dangling links.
std::string describe(const Contents& contents);

/// Empty for a hard link.
std::string link_target(const hdf5::Handle& file, const std::filesystem::path& link);

}  // namespace weft
