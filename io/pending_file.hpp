#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <future>
#include <span>
#include <vector>
#include <weftfft/types.hpp>

#include "core/descriptor.hpp"
#include "io/temporary_file.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Where a new file is to go.
struct Destination {
  std::filesystem::path path{};
  /// Whether it may take the place of a file that is there.
  bool replace = false;
};

/// An IoError for a full or broken disk, which may pass. A missing folder or right is the caller's mistake.
[[noreturn]] void fail_to_write(const Destination& destination, int code);

/// A new name in the same folder.
std::filesystem::path temporary_beside(const std::filesystem::path& target);

/// Throws IoError unless the disk of this empty file has room for `bytes`, and takes a file of `in_one_file`.
void check_room(const Descriptor& file, const Destination& destination, Bytes bytes, Bytes in_one_file);

/// The destination's absolute path, with symbolic links followed.
std::filesystem::path target_of(const Destination& destination);

/// Throws UsageError if the destination is a file that its owner or this user may not write to.
void check_not_protected(const Destination& destination);

/// Collective. Throws UsageError if the destination is taken, is write-protected, has no folder, or is one of
/// rank 0's `inputs` under any name. It creates nothing.
void check_destination(const Communicator& comm, const Destination& destination,
                       std::span<const std::filesystem::path> inputs);

/// The temporary file of a job that was killed, or of one that is still running.
struct PartialFile {
  std::filesystem::path path{};
  /// What it takes on the disk.
  Bytes bytes = 0;
  /// Since it was last written to.
  std::chrono::seconds idle{};
  /// Of slices.
  bool is_folder = false;
  /// A reconstruction may have these two beside it.
  bool has_journal = false;
  bool has_floats = false;
};

/// They take the place of a temporary name's ending: for a Journal, and for slices that wait for their scale.
inline constexpr std::string_view kJournalEnding = ".resume";
inline constexpr std::string_view kFloatsEnding = ".f32";

/// The longest idle come first. A folder that cannot be listed has none.
std::vector<PartialFile> partial_files_in(const std::filesystem::path& folder);

/// A file that grows under a temporary name beside its destination, and vanishes unless it is committed.
/// Every rank stands ready to remove it, so it goes even when one is killed outright. All calls but the
/// destructor are collective. The communicator must outlive it.
class PendingFile {
 public:
  /// Makes an empty file, with the permissions of any that it is to replace. Throws UsageError unless every
  /// rank can write to it, and IoError when the disk has no room for `bytes`.
  PendingFile(const Communicator& comm, Destination destination, Bytes bytes);
  /// Goes on with the file that an earlier job has kept. It is kept from the start.
  PendingFile(const Communicator& comm, Destination destination, const std::filesystem::path& unfinished);

  /// Not collective. While it is kept, it outlives this job.
  void set_kept(bool is_kept) { temporary_.set_kept(is_kept); }

  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_.path(); }

  /// Empties the file, or makes it a copy of the one that it is to replace, as rank 0 says. Throws IoError
  /// when the disk has no room for `bytes` beside that.
  void start_over(Bytes bytes, bool as_copy);
  /// Starts to claim the blocks for the file's present size and `spare` bytes more, where the file system
  /// can. In memory, that takes longer than filling them.
  void reserve(Bytes spare);
  /// Waits for reserve(), so that a full disk shows now.
  void await_reserved();
  /// Makes rank 0's bytes the file's content.
  void write(std::span<const std::byte> bytes);
  /// Flushes the file to the disk and gives it its name, in one step. If another program has changed the file
  /// that it was to replace, both are kept, and an IoError tells under what name.
  void commit();

 private:
  void require_shared() const;
  void remember_earlier_file();
  [[nodiscard]] bool finds_earlier_file_unchanged() const;
  [[noreturn]] void set_aside() const;

  const Communicator& comm_;
  Destination destination_;
  std::filesystem::path target_;
  TemporaryFile temporary_;
  /// On rank 0, the file that is to be replaced, if there is one, and its state when this one was made.
  Descriptor earlier_;
  struct stat earlier_state_ = {};
  /// Last, since its destructor waits for the thread.
  std::future<void> reserving_;
};

}  // namespace weft
