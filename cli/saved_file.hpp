#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "io/temporary_file.hpp"

namespace weft::cli {

/// A text file that a flag names. It is opened before the work, and gets its name only when it is whole.
class SavedFile {
 public:
  /// It replaces an empty file, or one for which `is_own` holds. For any other it throws UsageError:
  /// "'FILE' exists and " and then `refusal`.
  SavedFile(const std::filesystem::path& file, bool (*is_own)(const std::filesystem::path&),
            std::string_view refusal);

  void write(const std::string& text);

 private:
  std::filesystem::path file_;
  TemporaryFile partial_;
  std::ofstream stream_;
};

}  // namespace weft::cli
