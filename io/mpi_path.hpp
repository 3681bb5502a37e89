#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "core/descriptor.hpp"

namespace weft {

/// A path by which MPI-IO can open a file while this lives. ROMIO takes all that comes before a colon for the
/// name of a file system, so a folder with a colon in its path is reached through a descriptor.
class MpiPath {
 public:
  explicit MpiPath(const std::filesystem::path& file) : path_(file) {
    if (file.native().find(':') == std::string::npos) return;
    folder_ = Descriptor(open(file.parent_path().c_str(), O_PATH | O_CLOEXEC));
    // Otherwise MPI meets the same obstacle, and reports it within its collective call.
    if (folder_.is_open())
      path_ = std::filesystem::path("/proc/self/fd") / std::to_string(folder_.number()) / file.filename();
  }

  [[nodiscard]] const char* c_str() const { return path_.c_str(); }

 private:
  std::filesystem::path path_;
  Descriptor folder_;
};

}  // namespace weft
