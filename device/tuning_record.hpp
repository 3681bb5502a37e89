#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The winners of tuning, one small text file each. docs/layouts-and-memory.md has the formats. Trouble with a
// file is never an error: it only costs another round of timing.
namespace weft {

struct TuningRecord {
  /// The format and its version.
  std::string heading{};
  std::vector<std::string> lines{};
};

/// `subject` is one line that tells problems and machines apart. It reads so many lines after the subject,
/// and gives empty ones past the file's end. The heading is empty if there is no file for the subject.
TuningRecord read_tuning(const std::filesystem::path& folder, const std::string& subject, int lines);
/// An empty folder remembers nothing.
void write_tuning(const std::filesystem::path& folder, const std::string& subject,
                  const TuningRecord& record);

}  // namespace weft
