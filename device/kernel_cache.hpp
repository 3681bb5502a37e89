#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "device/driver.hpp"

namespace weft {

/// $WEFTFFT_CACHE_DIR, else $XDG_CACHE_HOME/weftfft, else ~/.cache/weftfft. Empty when caching is off.
std::filesystem::path cache_folder();

/// $WEFTFFT_CACHE_SIZE, else 256 MiB. Throws UsageError for a value that is no size.
Bytes cache_capacity();

/// Replaces a file in the cache folder in one step, or leaves it as it was.
void write_cache_file(const std::filesystem::path& file, std::string_view contents);

/// Compiled programs on disk, which any number of threads and processes may share. Trouble with the folder or
/// an entry is never an error: it only costs a compile.
class KernelCache {
 public:
  /// An empty path turns the cache off. `patience` bounds the wait for another process's compile.
  explicit KernelCache(std::filesystem::path folder = cache_folder(),
                       std::chrono::milliseconds patience = std::chrono::minutes(2));

  /// Nothing when the entry is missing, damaged or of another format.
  [[nodiscard]] std::optional<Binary> find(const std::string& key) const;
  void store(const std::string& key, const Binary& binary) const;

  /// Of those who ask for a missing key together, one compiles and the others wait. A caller holds a key only
  /// during its own compile, and waits for nothing meanwhile, so there can be no deadlock.
  [[nodiscard]] Binary find_or_compile(const std::string& key, const std::function<Binary()>& compile) const;

  /// Deletes the entries that were used least recently, until the rest fit the capacity, and the drafts and
  /// locks that dead processes have left. Other files stay. A process that is reading an entry can finish.
  void trim(Bytes capacity) const;

 private:
  std::filesystem::path folder_;
  std::chrono::milliseconds patience_;
};

}  // namespace weft
