#pragma once

#include <atomic>
#include <filesystem>

namespace weft {

/// While this lives, `remove_temporary_files` removes the file. Its destructor does so too. It may be a
/// folder, if the files in it are made later and are temporary too.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& path, bool is_kept = false);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// While it is kept, nothing removes it.
  void set_kept(bool is_kept) { is_alive_ = !is_kept; }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::atomic<bool>& is_alive_;
};

/// For a process that is about to end without running destructors. Safe in a signal handler.
void remove_temporary_files();

/// Has the signals that end a process remove the temporary files first, and makes a write beyond the limit on
/// file sizes fail like any other. For a program to call, once: a library does not own the signals.
void remove_temporary_files_on_signals();

}  // namespace weft
