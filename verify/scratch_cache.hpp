#pragma once

#include <filesystem>

namespace weft::verify {

/// A temporary kernel cache for this process and its workers. A long run compiles many gigabytes of kernels
/// that only neighbouring cases use again, and they must not push the user's own out of the cache.
class ScratchCache {
 public:
  /// Does nothing for a run of few batches, or if the user has set WEFTFFT_CACHE_DIR.
  explicit ScratchCache(std::size_t batches);
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache();

 private:
  std::filesystem::path folder_;
};

}  // namespace weft::verify
