#include "cli/saved_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/fail.hpp"

namespace weft::cli {

SavedFile::SavedFile(const std::filesystem::path& file, bool (*is_own)(const std::filesystem::path&),
                     std::string_view refusal)
    : file_(file), partial_(fmt::format("{}.{}.partial", file.string(), getpid())) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  if (fs::exists(file, unknown) &&
      !(fs::is_regular_file(file, unknown) && (fs::is_empty(file, unknown) || is_own(file))))
    fail<UsageError>("'{}' exists and {}", file.string(), refusal);
  stream_.open(partial_.path());
  if (!stream_) fail<UsageError>("Cannot create '{}': {}.", file.string(), std::strerror(errno));
}

void SavedFile::write(const std::string& text) {
  stream_ << text;
  stream_.close();
  if (!stream_ || std::rename(partial_.path().c_str(), file_.c_str()) != 0)
    fail<IoError>("Cannot write '{}': {}.", file_.string(), std::strerror(errno));
}

}  // namespace weft::cli
