#include <bit>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cuda/driver.hpp"

// Memory from cuMemCreate lives until the last process has unmapped it, so each may do that when it likes.
namespace weft::cuda {
namespace {

using Handle = CUmemGenericAllocationHandle;

Owned<void*> own_handle(const CudaDriver& driver, Handle handle) {
  const auto release = [](void* held) { return api().cuMemRelease(std::bit_cast<Handle>(held)); };
  return {std::bit_cast<void*>(handle), {driver.context(), release}};
}

class Mapping final : public Buffer {
 public:
  Mapping(const CudaDriver& driver, Handle handle, Bytes bytes) {
    const Owned<void*> held = own_handle(driver, handle);
    driver.call("reserve addresses", api().cuMemAddressReserve, &range_.start, bytes, 0, 0, 0);
    range_.bytes = bytes;
    reservation_ = {&range_, {driver.context(), [](Range* range) {
                                return api().cuMemAddressFree(range->start, range->bytes);
                              }}};
    driver.call("map memory", api().cuMemMap, range_.start, bytes, 0, handle, 0);
    mapping_ = {&range_, {driver.context(), [](Range* range) {
                            return api().cuMemUnmap(range->start, range->bytes);
                          }}};
    CUmemAccessDesc access{};
    access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location.id = driver.device();
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    driver.call("open mapped memory to the GPU", api().cuMemSetAccess, range_.start, bytes, &access, 1);
  }

  [[nodiscard]] Address address() const override { return {std::bit_cast<void*>(range_.start), 0}; }

 private:
  struct Range {
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
  };

  Range range_;
  Owned<Range*> reservation_;
  Owned<Range*> mapping_;
};

}  // namespace

std::unique_ptr<Buffer> CudaDriver::allocate_as_file(Bytes bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device();
  std::size_t page = 0;
  call("give its page size", api().cuMemGetAllocationGranularity, &page, &properties,
       CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  const Bytes whole_pages = round_up(bytes, static_cast<Bytes>(page));
  Handle handle = 0;
  call(fmt::format("allocate {} of device memory", format_bytes(bytes)), api().cuMemCreate, &handle,
       whole_pages, &properties, 0);
  return std::make_unique<Mapping>(*this, handle, whole_pages);
}

std::optional<MemoryTicket> CudaDriver::share_as_file(Address buffer) const {
  constexpr std::string_view kExporting = "export memory to other ranks";
  const Current current(context());
  Handle handle = 0;
  const CUresult status = api().cuMemRetainAllocationHandle(&handle, buffer.handle);
  if (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_NOT_SUPPORTED) return {};
  check(status, kExporting);
  const Owned<void*> held = own_handle(*this, handle);
  std::size_t bytes = 0;
  check(api().cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, pointer_at(buffer)), kExporting);
  MemoryTicket ticket{.bytes = static_cast<Bytes>(bytes)};
  check(api().cuMemExportToShareableHandle(&ticket.file, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
        kExporting);
  return ticket;
}

std::unique_ptr<Buffer> CudaDriver::map_file(const MemoryTicket& ticket) const {
  Handle handle = 0;
  call("map another rank's memory", api().cuMemImportFromShareableHandle, &handle,
       std::bit_cast<void*>(std::intptr_t{ticket.file}), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  return std::make_unique<Mapping>(*this, handle, ticket.bytes);
}

}  // namespace weft::cuda
