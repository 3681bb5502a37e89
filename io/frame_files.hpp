#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The files of a numbered series of images.
namespace weft {

/// In small letters, with its dot.
std::string ending_of(const std::filesystem::path& path);

bool has_tiff_ending(const std::filesystem::path& path);

/// Whether the path stands for TIFF images: a file, a pattern or a folder.
bool names_tiff(const std::filesystem::path& path);

/// The file itself, the TIFF files of a folder, or those whose names match a pattern, in the order of their
/// numbers. Throws UsageError if there are none, if they are not one series, or if that has a gap.
std::vector<std::filesystem::path> frame_files(const std::filesystem::path& path);

}  // namespace weft
