#include "device/kernel_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <utility>
#include <vector>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "device/digest.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;
constexpr std::string_view kSignature = "weftfft-kernels";

// An entry is this line, then the binary.
std::string header_for(const std::string& key, const Binary& binary) {
  return fmt::format("{} {} {} {}", kSignature, kFormatVersion, key, digest(binary));
}

// Holds a lock file if it can be had in time. The system releases it when its holder dies.
class FileLock {
 public:
  FileLock(fs::path path, std::chrono::milliseconds patience)
      : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (file_ < 0) return;
    poll_for(std::chrono::duration<double>(patience).count(),
             [&] { return flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; });
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  // Whoever comes after the file is gone finds the entry, and needs no lock.
  ~FileLock() {
    if (file_ < 0) return;
    unlink(path_.c_str());
    flock(file_, LOCK_UN);  // Closing is not enough if another thread has forked meanwhile.
    close(file_);
  }

 private:
  fs::path path_;
  int file_;
};

// The folder may hold the user's files too, and some of those may be named by a hash.
bool has_signature(const fs::path& file) {
  std::string start(kSignature.size(), '\0');
  return std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)) && start == kSignature;
}

struct CacheFile {
  fs::path path;
  Bytes bytes = 0;
  std::chrono::nanoseconds last_use{};
};

// The plain files whose names are a key, with or without extensions. Any of them may vanish meanwhile.
std::vector<CacheFile> keyed_files(const fs::path& folder) {
  const std::size_t key_length = digest("").size();
  std::vector<CacheFile> files;
  std::error_code problem;
  for (fs::directory_iterator next(folder, problem), end; !problem && next != end; next.increment(problem)) {
    const std::string name = next->path().filename();
    const std::string key = name.substr(0, name.find('.'));
    if (key.size() != key_length || key.find_first_not_of("0123456789abcdef") != std::string::npos) continue;
    struct stat facts{};
    if (lstat(next->path().c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) continue;
    files.push_back(
        {next->path(), facts.st_size,
         std::chrono::seconds(facts.st_mtim.tv_sec) + std::chrono::nanoseconds(facts.st_mtim.tv_nsec)});
  }
  return files;
}

bool is_abandoned(const CacheFile& file) {
  const bool is_draft = file.path.extension() == ".draft";
  const bool is_lock = file.path.extension() == ".lock" && file.bytes == 0;
  return (is_draft || is_lock) &&
         std::chrono::system_clock::now().time_since_epoch() - file.last_use > std::chrono::days(1);
}

}  // namespace

Bytes cache_capacity() {
  const std::string size = environment("WEFTFFT_CACHE_SIZE");
  try {
    return size.empty() ? 256_MiB : parse_bytes(size);
  } catch (const UsageError& error) {
    fail<UsageError>("WEFTFFT_CACHE_SIZE: {}", error.what());
  }
}

fs::path cache_folder() {
  if (const char* chosen = std::getenv("WEFTFFT_CACHE_DIR")) return chosen;
  if (const fs::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "weftfft";
  if (const fs::path home = environment("HOME"); home.is_absolute()) return home / ".cache" / "weftfft";
  return {};
}

void write_cache_file(const fs::path& file, std::string_view contents) {
  std::error_code problem;
  fs::create_directories(file.parent_path(), problem);
  // Nodes may share the folder, so a process's number alone is not unique.
  const fs::path draft = fmt::format("{}.{}-{:x}.draft", file.string(), getpid(), std::random_device()());
  if (std::ofstream(draft, std::ios::binary) << contents << std::flush) fs::rename(draft, file, problem);
  fs::remove(draft, problem);
}

KernelCache::KernelCache(fs::path folder, std::chrono::milliseconds patience)
    : folder_(std::move(folder)), patience_(patience) {}

std::optional<Binary> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return {};
  std::ifstream file(folder_ / key, std::ios::binary);
  std::string header;
  if (!std::getline(file, header)) return {};
  const std::streampos start = file.tellg();
  const std::streamoff size = file.seekg(0, std::ios::end).tellg() - start;
  if (!file.seekg(start) || size < 0) return {};
  Binary binary(size);
  if (!file.read(reinterpret_cast<char*>(binary.data()), size) || header != header_for(key, binary))
    return {};
  // The time of modification records the use, since many file systems keep no time of access. Where that
  // cannot be set, the entry is only evicted sooner.
  utimensat(AT_FDCWD, (folder_ / key).c_str(), nullptr, 0);
  return binary;
}

void KernelCache::store(const std::string& key, const Binary& binary) const {
  if (folder_.empty()) return;
  write_cache_file(folder_ / key,
                   header_for(key, binary) + '\n' +
                       std::string(reinterpret_cast<const char*>(binary.data()), binary.size()));
}

Binary KernelCache::find_or_compile(const std::string& key, const std::function<Binary()>& compile) const {
  if (std::optional<Binary> binary = find(key)) return std::move(*binary);
  if (folder_.empty()) return compile();
  std::error_code problem;
  fs::create_directories(folder_, problem);
  const FileLock lock(folder_ / (key + ".lock"), patience_);
  if (std::optional<Binary> binary = find(key)) return std::move(*binary);
  Binary binary = compile();
  store(key, binary);
  return binary;
}

void KernelCache::trim(Bytes capacity) const {
  if (folder_.empty()) return;
  std::vector<CacheFile> files = keyed_files(folder_);
  std::ranges::sort(files, std::greater(), &CacheFile::last_use);
  Bytes total = 0;
  for (const CacheFile& file : files) {
    const bool is_entry = !file.path.has_extension();
    if (is_entry) total += file.bytes;
    std::error_code problem;
    if (is_entry ? total > capacity && has_signature(file.path) : is_abandoned(file))
      fs::remove(file.path, problem);
  }
}

}  // namespace weft
