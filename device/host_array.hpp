#pragma once

#include <cstdlib>
#include <memory>
#include <weftfft/array.hpp>

#include "device/driver.hpp"

namespace weft {

/// Uninitialised host memory, pinned for a device if the system allows it. The device must outlive it.
class HostArray {
 public:
  HostArray(const Device& device, Element element, Index size);

  [[nodiscard]] std::span<std::byte> bytes() const { return {memory_.get(), size_}; }
  [[nodiscard]] View view() const;

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  Element element_;
  std::size_t size_;
  std::unique_ptr<std::byte, Free> memory_;
  std::unique_ptr<Buffer> pin_;
};

}  // namespace weft
