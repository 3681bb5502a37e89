#include "device/cuda/memory.hpp"

#include <array>
#include <bit>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft::cuda {
namespace {

class DeviceBuffer final : public Buffer {
 public:
  DeviceBuffer(const Context& context, Bytes bytes) {
    if (bytes == 0) return;
    CUdeviceptr pointer = 0;
    context.call(fmt::format("allocate {} of device memory", format_bytes(bytes)), api().cuMemAlloc, &pointer,
                 bytes);
    memory_ = context.own(std::bit_cast<void*>(pointer), release);
  }

  [[nodiscard]] Address address() const override { return {memory_.get(), 0}; }

 private:
  static CUresult release(void* memory) { return api().cuMemFree(pointer_at({memory, 0})); }

  Owned<void*> memory_;
};

// With unified addressing, the device knows pinned memory by the host's pointer.
class HostBuffer final : public PinnedBuffer, public Buffer {
 public:
  HostBuffer(const Context& context, Bytes bytes) {
    if (bytes == 0) return;
    void* data = nullptr;
    context.call(fmt::format("allocate {} of pinned host memory", format_bytes(bytes)), api().cuMemHostAlloc,
                 &data, bytes, 0);
    memory_ = context.own(data, api().cuMemFreeHost);
  }

  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(memory_.get()); }
  [[nodiscard]] Address address() const override { return {memory_.get(), 0}; }

 private:
  Owned<void*> memory_;
};

class Registration final : public Pin {
 public:
  Registration(const Context& context, std::span<std::byte> memory) {
    context.call("pin host memory", api().cuMemHostRegister, memory.data(), memory.size(), 0);
    memory_ = context.own(static_cast<void*>(memory.data()), api().cuMemHostUnregister);
  }

 private:
  Owned<void*> memory_;
};

// Memory that CUDA does not know has no type.
struct PointerFacts {
  unsigned memory_type = 0;
  unsigned is_managed = 0;
  int device = 0;
  /// Null for memory from a pool or from cuMemMap, which belongs to the GPU as a whole.
  CUcontext context = nullptr;
  /// For cuMemMap this is the reserved range, so an array may span several mappings.
  CUdeviceptr range_start = 0;
  std::size_t range_bytes = 0;
};

PointerFacts facts_of(const Context& context, CUdeviceptr pointer) {
  PointerFacts facts;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&facts.memory_type, &facts.is_managed,
                                         &facts.device,      static_cast<void*>(&facts.context),
                                         &facts.range_start, &facts.range_bytes};
  context.call("examine a pointer", api().cuPointerGetAttributes, names.size(), names.data(), values.data(),
               pointer);
  return facts;
}

void check_reachable(const Context& context, const PointerFacts& facts) {
  if (facts.is_managed != 0) return;
  if (facts.memory_type != CU_MEMORYTYPE_DEVICE) {
    fail<UsageError>(
        "The array's pointer is not to device memory: it is a host pointer, or was freed. Copy the data to "
        "the device, or make a plan for host arrays (the option `residence`).");
  }
  if (facts.device != context.device()) {
    fail<UsageError>("The array is on GPU {}, and the device is GPU {}.", facts.device, context.device());
  }
  if (facts.context != nullptr && facts.context != context.handle()) {
    fail<UsageError>("The array belongs to another CUDA context than the GPU's primary one.");
  }
}

}  // namespace

Bytes free_memory(const Context& context) {
  std::size_t free = 0;
  std::size_t total = 0;
  context.call("count the free memory", api().cuMemGetInfo, &free, &total);
  return static_cast<Bytes>(free);
}

std::unique_ptr<Buffer> allocate(const Context& context, Bytes bytes) {
  return std::make_unique<DeviceBuffer>(context, bytes);
}

std::unique_ptr<PinnedBuffer> allocate_pinned(const Context& context, Bytes bytes) {
  return std::make_unique<HostBuffer>(context, bytes);
}

std::unique_ptr<Buffer> allocate_on_host(const Context& context, Bytes bytes) {
  return std::make_unique<HostBuffer>(context, bytes);
}

std::unique_ptr<Pin> pin(const Context& context, std::span<std::byte> memory) {
  try {
    return memory.empty() ? nullptr : std::make_unique<Registration>(context, memory);
  } catch (const Error&) {
    return nullptr;
  }
}

Region locate(const Context& context, Address address, Bytes bytes) {
  const CUdeviceptr pointer = pointer_at(address);
  const Region region{.allocation = nullptr, .start = static_cast<Bytes>(pointer)};
  if (bytes == 0) return region;
  if (pointer == 0) fail<UsageError>("The array's pointer is null.");
  const PointerFacts facts = facts_of(context, pointer);
  check_reachable(context, facts);
  const auto size = static_cast<Bytes>(facts.range_bytes);
  const auto offset = static_cast<Bytes>(pointer - facts.range_start);
  if (size > 0 && bytes > size - offset) {
    fail<UsageError>("A view of {} bytes from byte {} on runs past its allocation of {} bytes.", bytes,
                     offset, size);
  }
  return region;
}

}  // namespace weft::cuda
