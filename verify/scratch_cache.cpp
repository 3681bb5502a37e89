#include "verify/scratch_cache.hpp"

#include <cstdlib>
#include <string>

#include "core/descriptor.hpp"
#include "core/fail.hpp"

namespace weft::verify {

namespace fs = std::filesystem;

ScratchCache::ScratchCache(std::size_t batches) {
  constexpr const char* kVariable = "WEFTFFT_CACHE_DIR";
  constexpr std::size_t kManyBatches = 500;
  if (batches <= kManyBatches || std::getenv(kVariable) != nullptr) return;
  std::error_code no_folder;
  std::string name = fs::temp_directory_path(no_folder) / "weftfft-verify-XXXXXX";
  if (!no_folder && mkdtemp(name.data()) != nullptr) folder_ = name;
  // With no folder, the empty name turns the cache off.
  if (setenv(kVariable, folder_.c_str(), 1) != 0)
    fail<Error>("Cannot set {}: {}.", kVariable, system_message());
}

ScratchCache::~ScratchCache() {
  std::error_code only_litter;
  if (!folder_.empty()) fs::remove_all(folder_, only_litter);
}

}  // namespace weft::verify
