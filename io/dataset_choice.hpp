#pragma once

#include <filesystem>
#include <string>

namespace weft {

/// The dataset that a file's name alone stands for: the one that NeXus or Data Exchange marks as the data, or
/// else the only array that is no coordinate or short list. Where another could be meant, it throws
/// UsageError with a list of the arrays.
std::string choose_dataset(const std::filesystem::path& path);

}  // namespace weft
