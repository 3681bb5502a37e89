#include <algorithm>
#include <array>
#include <bit>

#include "device/cuda/driver.hpp"

namespace weft::cuda {
namespace {

template <class Describe>
void for_each_flag(const CudaDriver& driver, Stream stream, std::span<const Address> flags,
                   const Describe& describe) {
  std::array<CUstreamBatchMemOpParams, 16> batch{};
  while (!flags.empty()) {
    const std::size_t count = std::min(flags.size(), batch.size());
    for (std::size_t i = 0; i < count; ++i) describe(batch[i], pointer_at(flags[i]));
    driver.call("signal between ranks", api().cuStreamBatchMemOp, driver.stream_of(stream), count,
                batch.data(), 0);
    flags = flags.subspan(count);
  }
}

}  // namespace

MemoryTicket CudaDriver::share(Address buffer) {
  if (const std::optional<MemoryTicket> ticket = share_as_file(buffer)) return *ticket;
  CUipcMemHandle handle{};
  call("export memory to other ranks", api().cuIpcGetMemHandle, &handle, pointer_at(buffer));
  return {std::bit_cast<decltype(MemoryTicket::handle)>(handle)};
}

std::unique_ptr<Buffer> CudaDriver::map(const MemoryTicket& ticket) {
  if (ticket.file >= 0) return map_file(ticket);
  CUdeviceptr pointer = 0;
  call("map another rank's memory", api().cuIpcOpenMemHandle, &pointer,
       std::bit_cast<CUipcMemHandle>(ticket.handle), CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  return own(std::bit_cast<void*>(pointer),
             [](void* memory) { return api().cuIpcCloseMemHandle(pointer_at({memory})); });
}

Bytes CudaDriver::distance(Address from, Address to) const {
  return static_cast<Bytes>(pointer_at(to) - pointer_at(from));
}

// By default a write waits behind a fence for the whole system, so the stream's stores come first.
void CudaDriver::raise(Stream stream, std::span<const Address> flags, std::uint32_t value) {
  for_each_flag(*this, stream, flags, [value](CUstreamBatchMemOpParams& operation, CUdeviceptr flag) {
    operation.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
    operation.writeValue.address = flag;
    operation.writeValue.value = value;
    operation.writeValue.flags = CU_STREAM_WRITE_VALUE_DEFAULT;
  });
}

// A device that offers the flush may reorder the writes that reach it, so the flag alone proves nothing
// there.
void CudaDriver::await(Stream stream, std::span<const Address> flags, std::uint32_t value) {
  const unsigned flush = can_flush_remote_writes_ ? unsigned{CU_STREAM_WAIT_VALUE_FLUSH} : 0;
  for_each_flag(*this, stream, flags, [=](CUstreamBatchMemOpParams& operation, CUdeviceptr flag) {
    operation.waitValue.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
    operation.waitValue.address = flag;
    operation.waitValue.value = value;
    operation.waitValue.flags = CU_STREAM_WAIT_VALUE_GEQ | flush;
  });
}

}  // namespace weft::cuda
