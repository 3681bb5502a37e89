#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <random>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/file_locks.hpp"
#include "io/striping.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "weftfft-";
constexpr std::string_view kSuffix = ".partial";

[[noreturn]] void fail_as_taken(const Destination& destination) {
  fail<UsageError>("{} exists already. Pass --force to write to it, or choose another name.",
                   destination.path.string());
}

void check_call(long result, const Destination& destination) {
  if (result < 0) fail_to_write(destination, errno);
}

// What closing could report, the flush of a commit reports too.
Descriptor open_to_write(const PendingFile& file, int flags) {
  Descriptor opened(open(file.temporary_path().c_str(), O_WRONLY | O_CLOEXEC | flags, DEFFILEMODE));
  check_call(opened.number(), file.destination());
  return opened;
}

bool is_temporary_name(std::string_view name) {
  constexpr std::size_t kDigits = 16;
  return name.starts_with(kPrefix) &&
         name.find_first_not_of("0123456789abcdef", kPrefix.size()) == kPrefix.size() + kDigits &&
         name.substr(kPrefix.size() + kDigits) == kSuffix;
}

int rename_unless_taken(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return -1;
  // NFS cannot rename without replacing, but it refuses a link to a name that is taken.
  if (link(from.c_str(), to.c_str()) == 0) return 0;
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS) return -1;
  // Many file systems in user space have no links either. Looking first is the best that they allow.
  if (!fs::exists(fs::symlink_status(to))) return std::rename(from.c_str(), to.c_str());
  errno = EEXIST;
  return -1;
}

}  // namespace

void fail_to_write(const Destination& destination, int code) {
  const std::string message =
      fmt::format("Cannot write {}: {}.", destination.path.string(), system_message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG || code == EIO) throw IoError(message);
  throw UsageError(message);
}

fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format("{}{:08x}{:08x}{}", kPrefix, random(), random(), kSuffix);
}

void check_room(const Descriptor& file, const Destination& destination, Bytes bytes, Bytes in_one_file) {
  struct statvfs disk = {};
  check_call(fstatvfs(file.number(), &disk), destination);
  const auto free_bytes = static_cast<Bytes>(disk.f_bavail * disk.f_frsize);
  // Some file systems in user space report no size at all.
  if (disk.f_blocks > 0 && free_bytes < bytes) {
    fail<IoError>("Cannot write {}: it needs {}, and the disk has {} free.", destination.path.string(),
                  format_bytes(bytes), format_bytes(free_bytes));
  }
  // This meets any limit on the size of one file.
  check_call(ftruncate(file.number(), in_one_file), destination);
  check_call(ftruncate(file.number(), 0), destination);
}

fs::path target_of(const Destination& destination) {
  std::error_code problem;
  fs::path target = fs::weakly_canonical(fs::absolute(destination.path), problem);
  if (problem) fail_to_write(destination, problem.value());
  return target.has_filename() ? target : target.parent_path();
}

void check_not_protected(const Destination& destination) {
  const fs::path target = target_of(destination);
  if (!fs::exists(target)) return;
  // Renaming needs no right to the file that it replaces, and `access` grants root everything.
  if ((fs::status(target).permissions() & fs::perms::owner_write) == fs::perms::none ||
      (access(target.c_str(), W_OK) != 0 && errno != EROFS)) {
    fail<UsageError>("{} is write-protected, and is never replaced. Choose another name, or allow writing.",
                     destination.path.string());
  }
}

void check_destination(const Communicator& comm, const Destination& destination,
                       std::span<const fs::path> inputs) {
  on_first_rank(comm, [&] {
    const fs::path target = target_of(destination);
    const std::string name = destination.path.string();
    for (const fs::path& input : inputs) {
      if (std::error_code absent; fs::equivalent(target, input, absent)) {
        fail<UsageError>("{} is the input file {}, which is never written. Choose another name.", name,
                         input.string());
      }
    }
    if (!destination.path.has_filename() || (fs::exists(target) && !fs::is_regular_file(target))) {
      fail<UsageError>("Cannot write {}: it is not a regular file.", name);
    }
    check_not_protected(destination);
    if (!destination.replace && fs::exists(fs::symlink_status(target))) fail_as_taken(destination);
    check_call(access((target.parent_path() / ".").c_str(), W_OK), destination);
  });
}

std::vector<PartialFile> partial_files_in(const fs::path& folder) {
  std::vector<PartialFile> files;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    const fs::path& path = entry->path();
    struct stat state = {};
    if (!is_temporary_name(path.filename().native()) || lstat(path.c_str(), &state) != 0 ||
        !(S_ISREG(state.st_mode) || S_ISDIR(state.st_mode)))
      continue;
    PartialFile& file =
        files.emplace_back(PartialFile{path, 0, std::chrono::seconds::max(), S_ISDIR(state.st_mode)});
    file.has_journal = fs::exists(fs::path(path).replace_extension(kJournalEnding));
    const auto count = [&] {
      file.bytes += Bytes{state.st_blocks} * S_BLKSIZE;
      file.idle = std::min(file.idle, std::chrono::seconds(std::time(nullptr) - state.st_mtim.tv_sec));
    };
    count();
    file.has_floats = lstat(fs::path(path).replace_extension(kFloatsEnding).c_str(), &state) == 0;
    if (file.has_floats) count();
    std::error_code no_folder;
    for (fs::directory_iterator slice(path, no_folder); slice != fs::directory_iterator();
         slice.increment(no_folder)) {
      if (lstat(slice->path().c_str(), &state) == 0) count();
    }
  }
  std::ranges::sort(files, std::greater(), &PartialFile::idle);
  return files;
}

PendingFile::PendingFile(const Communicator& comm, Destination destination, Bytes bytes)
    : comm_(comm),
      destination_(std::move(destination)),
      target_(on_first_rank(comm, [&] { return target_of(destination_).string(); })),
      temporary_(on_first_rank(comm, [&] { return temporary_beside(target_).string(); })) {
  comm_.barrier();  // Every rank knows what to remove before there is anything.
  on_first_rank(comm_, [&] {
    const bool exists = comm_.handle() != MPI_COMM_NULL && create_striped(temporary_path(), bytes);
    check_room(open_to_write(*this, exists ? O_NOFOLLOW : O_CREAT | O_EXCL), destination_, bytes, bytes);
    if (destination_.replace && fs::exists(target_)) remember_earlier_file();
  });
  require_shared();
}

PendingFile::PendingFile(const Communicator& comm, Destination destination, const fs::path& unfinished)
    : comm_(comm),
      destination_(std::move(destination)),
      target_(on_first_rank(comm, [&] { return target_of(destination_).string(); })),
      temporary_(unfinished, true) {
  on_first_rank(comm_, [&] {
    if (destination_.replace && fs::exists(target_)) remember_earlier_file();
  });
  require_shared();
}

void PendingFile::require_shared() const {
  together(comm_, [&] {
    if (access(temporary_path().c_str(), W_OK) == 0) return;
    fail<UsageError>("Cannot write {}: its folder must be one that all ranks share.",
                     destination_.path.string());
  });
}

void PendingFile::remember_earlier_file() {
  check_not_protected(destination_);
  earlier_ = lock_against_writers(target_);
  check_call(fstat(earlier_.number(), &earlier_state_), destination_);
  // Only root may give a file away, only a member may give it to a group, and some file systems have neither.
  const auto check_if_allowed = [&](int result) {
    if (errno != EPERM && errno != EINVAL && errno != EOPNOTSUPP && errno != ENOSYS)
      check_call(result, destination_);
  };
  const uid_t owner = geteuid() == 0 ? earlier_state_.st_uid : static_cast<uid_t>(-1);
  check_if_allowed(chown(temporary_path().c_str(), owner, earlier_state_.st_gid));
  check_if_allowed(chmod(temporary_path().c_str(), earlier_state_.st_mode & ACCESSPERMS));
}

void PendingFile::start_over(Bytes bytes, bool as_copy) {
  on_first_rank(comm_, [&] {
    const Bytes all = bytes + (as_copy ? earlier_state_.st_size : 0);
    check_room(open_to_write(*this, O_TRUNC), destination_, all, all);
    if (!as_copy) return;
    std::error_code problem;
    fs::copy_file(target_, temporary_path(), fs::copy_options::overwrite_existing, problem);
    if (problem) fail_to_write(destination_, problem.value());
  });
}

void PendingFile::reserve(Bytes spare) {
  on_first_rank(comm_, [&] {
    const auto bytes = static_cast<off_t>(fs::file_size(temporary_path())) + spare;
    reserving_ = std::async(std::launch::async, [this, bytes, file = open_to_write(*this, 0)] {
      // Unlike posix_fallocate, this never falls back on writing to every block.
      if (fallocate(file.number(), FALLOC_FL_KEEP_SIZE, 0, bytes) == 0) return;
      if (errno != EOPNOTSUPP && errno != ENOSYS) fail_to_write(destination_, errno);
    });
  });
}

void PendingFile::await_reserved() {
  on_first_rank(comm_, [&] {
    if (reserving_.valid()) std::exchange(reserving_, {}).get();
  });
}

void PendingFile::write(std::span<const std::byte> bytes) {
  on_first_rank(comm_, [&] {
    const Descriptor file = open_to_write(*this, O_TRUNC);
    if (!write_all(file.number(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}))
      fail_to_write(destination_, errno);
  });
}

void PendingFile::commit() {
  // Each node has its own cache of the file.
  together(comm_, [&] { check_call(fsync(open_to_write(*this, 0).number()), destination_); });
  on_first_rank(comm_, [&] {
    const bool replaces = destination_.replace && fs::exists(fs::symlink_status(target_));
    // A dangling symbolic link holds nothing that could be lost.
    if (replaces && fs::exists(target_) && !finds_earlier_file_unchanged()) set_aside();
    const int result = replaces ? std::rename(temporary_path().c_str(), target_.c_str())
                                : rename_unless_taken(temporary_path(), target_);
    if (result < 0 && errno == EEXIST) destination_.replace ? set_aside() : fail_as_taken(destination_);
    check_call(result, destination_);
    earlier_ = Descriptor();
  });
}

bool PendingFile::finds_earlier_file_unchanged() const {
  const auto marks = [](const struct stat& state) {
    return std::tuple(state.st_ino, state.st_mode, state.st_size, state.st_mtim.tv_sec,
                      state.st_mtim.tv_nsec);
  };
  // NFS answers from its cache unless the file is opened anew.
  const Descriptor file(open(target_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat state = {};
  return earlier_.is_open() && fstat(file.number(), &state) == 0 && marks(state) == marks(earlier_state_);
}

void PendingFile::set_aside() const {
  const fs::path kept = fs::path(temporary_path()).replace_extension(".kept" + target_.extension().string());
  check_call(std::rename(temporary_path().c_str(), kept.c_str()), destination_);
  fail<IoError>("Another program changed {} during this run, so it was left alone. The result is in {}.",
                destination_.path.string(), kept.string());
}

}  // namespace weft
