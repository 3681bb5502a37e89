#pragma once

#include <atomic>
#include <memory>

#include "device/driver.hpp"
#include "device/opencl/context.hpp"

namespace weft::opencl {

inline cl_mem memory_at(Address address) { return static_cast<cl_mem>(address.handle); }

/// Hands out a context's memory and counts it, since OpenCL cannot say how much is free.
class Allocator {
 public:
  Allocator(const Context& context, Bytes capacity, Bytes largest_allocation);

  [[nodiscard]] Bytes free_bytes() const { return capacity_ - used_; }
  [[nodiscard]] std::unique_ptr<Buffer> allocate(Bytes bytes);
  [[nodiscard]] std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes bytes);
  [[nodiscard]] std::unique_ptr<Buffer> allocate_on_host(Bytes bytes);

 private:
  [[nodiscard]] OwnedMemory make_memory(cl_mem_flags flags, Bytes bytes, std::string_view what) const;
  [[nodiscard]] OwnedMemory make_host_memory(Bytes bytes) const;
  void touch(cl_mem memory, Bytes bytes, std::string_view what) const;

  const Context& context_;
  /// A queue apart, so that allocating never waits for a transform.
  OwnedQueue queue_;
  Bytes capacity_;
  Bytes largest_allocation_;
  std::atomic<Bytes> used_ = 0;
};

/// See Driver::locate.
Region locate(const Context& context, Address address, Bytes bytes);

}  // namespace weft::opencl
