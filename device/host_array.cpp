#include "device/host_array.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"

namespace weft {

HostArray::HostArray(const Device& device, Element element, Index size)
    : element_(element), size_(size * bytes_of(element)) {
  // Whole pages, since pinning goes by them, and none may be pinned twice.
  const Bytes page = sysconf(_SC_PAGESIZE);
  const Bytes pages = std::max(page, round_up(size * bytes_of(element), page));
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(page, pages)));
  if (!memory_) fail<MemoryError>("Cannot allocate {} of host memory.", format_bytes(pages));
  pin_ = driver_of(device).pin(bytes());
}

View HostArray::view() const {
  return View::host(reinterpret_cast<float*>(memory_.get()), std::ssize(bytes()) / bytes_of(f32))
      .as(element_);
}

}  // namespace weft
