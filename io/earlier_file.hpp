#pragma once

#include <filesystem>
#include <string>

// The file that is in an output's place already, of which only the named dataset may be lost. On one rank.
namespace weft {

/// Whether `file` is an HDF5 file with something in it besides `dataset` and the bare groups on the way to
/// that. Throws UsageError if it cannot be opened, or if writing `dataset` would harm the rest.
bool holds_more_than(const std::filesystem::path& file, const std::string& dataset);

/// False also for a file that is absent.
bool is_hdf5_file(const std::filesystem::path& file);

}  // namespace weft
