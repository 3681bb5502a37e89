// Stands in for the CUDA back end in a build without it.

#include "core/fail.hpp"
#include "device/backends.hpp"

namespace weft::cuda {
namespace {

[[noreturn]] void refuse() {
  fail<UsageError>(
      "This build has no CUDA: the toolkit's headers were not found, or WEFTFFT_CUDA was off, when it was "
      "configured.");
}

}  // namespace

bool is_present() { return false; }
std::vector<DeviceInfo> list_devices() { refuse(); }
std::shared_ptr<Driver> open_device(int /*index*/) { refuse(); }

}  // namespace weft::cuda
