#pragma once

#include <memory>

#include "device/cuda/context.hpp"
#include "device/driver.hpp"

// Driver describes these functions.
namespace weft::cuda {

inline CUdeviceptr pointer_at(Address address) {
  return reinterpret_cast<CUdeviceptr>(address.handle) + address.offset;
}

Bytes free_memory(const Context& context);
/// Each buffer is one cuMemAlloc, so it can be exported to another process.
std::unique_ptr<Buffer> allocate(const Context& context, Bytes bytes);
std::unique_ptr<PinnedBuffer> allocate_pinned(const Context& context, Bytes bytes);
std::unique_ptr<Buffer> allocate_on_host(const Context& context, Bytes bytes);
std::unique_ptr<Pin> pin(const Context& context, std::span<std::byte> memory);
Region locate(const Context& context, Address address, Bytes bytes);

}  // namespace weft::cuda
