#include <array>
#include <bit>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cuda/driver.hpp"

namespace weft::cuda {
namespace {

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

PointerFacts facts_of(const CudaDriver& driver, CUdeviceptr pointer) {
  PointerFacts facts;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&facts.memory_type, &facts.is_managed,
                                         &facts.device,      static_cast<void*>(&facts.context),
                                         &facts.range_start, &facts.range_bytes};
  driver.call("examine a pointer", api().cuPointerGetAttributes, names.size(), names.data(), values.data(),
              pointer);
  return facts;
}

void check_reachable(const CudaDriver& driver, const PointerFacts& facts) {
  if (facts.is_managed != 0) return;
  if (facts.memory_type != CU_MEMORYTYPE_DEVICE) {
    fail<UsageError>(
        "The array's pointer is not to device memory: it is a host pointer, or was freed. Copy the data to "
        "the device, or make a plan for host arrays (the option `residence`).");
  }
  if (facts.device != driver.device()) {
    fail<UsageError>("The array is on GPU {}, and the device is GPU {}.", facts.device, driver.device());
  }
  if (facts.context != nullptr && facts.context != driver.context()) {
    fail<UsageError>("The array belongs to another CUDA context than the GPU's primary one.");
  }
}

}  // namespace

Bytes CudaDriver::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  call("count the free memory", api().cuMemGetInfo, &free, &total);
  return static_cast<Bytes>(free);
}

// Each buffer is one cuMemAlloc, so it can be exported to another process.
std::unique_ptr<Buffer> CudaDriver::allocate(Bytes bytes) {
  CUdeviceptr pointer = 0;
  if (bytes != 0)
    call(fmt::format("allocate {} of device memory", format_bytes(bytes)), api().cuMemAlloc, &pointer, bytes);
  return own(std::bit_cast<void*>(pointer),
             [](void* memory) { return api().cuMemFree(pointer_at({memory})); });
}

std::unique_ptr<Allocation> CudaDriver::allocate_host(Bytes bytes) const {
  void* data = nullptr;
  if (bytes != 0)
    call(fmt::format("allocate {} of pinned host memory", format_bytes(bytes)), api().cuMemHostAlloc, &data,
         bytes, 0);
  return own(data, api().cuMemFreeHost);
}

std::unique_ptr<Buffer> CudaDriver::pin(std::span<std::byte> memory) {
  if (memory.empty()) return nullptr;
  try {
    call("pin host memory", api().cuMemHostRegister, memory.data(), memory.size(), 0);
  } catch (const Error&) {
    return nullptr;
  }
  return own(memory.data(), api().cuMemHostUnregister);
}

Region CudaDriver::locate(Address address, Bytes bytes) const {
  const CUdeviceptr pointer = pointer_at(address);
  const Region region{.allocation = nullptr, .start = static_cast<Bytes>(pointer)};
  if (bytes == 0) return region;
  if (pointer == 0) fail<UsageError>("The array's pointer is null.");
  const PointerFacts facts = facts_of(*this, pointer);
  check_reachable(*this, facts);
  const auto size = static_cast<Bytes>(facts.range_bytes);
  const auto offset = static_cast<Bytes>(pointer - facts.range_start);
  if (size > 0 && bytes > size - offset) {
    fail<UsageError>("A view of {} bytes from byte {} on runs past its allocation of {} bytes.", bytes,
                     offset, size);
  }
  return region;
}

}  // namespace weft::cuda
