#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <weftfft/types.hpp>

// Whole numbers from the files of /proc and /sys, read alike in every locale.
namespace weft {

/// The file's first word. Nothing for a missing file, and for "max".
std::optional<Index> number_in(const std::filesystem::path& file);

/// The word that follows `key`.
std::optional<Index> number_after(std::string_view key, const std::filesystem::path& file);

}  // namespace weft
