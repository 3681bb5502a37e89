#include "transpose/nccl_channel.hpp"

#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "device/cuda/toolkit.hpp"
#include "device/device_state.hpp"
#include "device/shared_library.hpp"
#include "transpose/agreement.hpp"
#include "transpose/message_transport.hpp"

namespace weft {
namespace {

struct Nccl {
  SharedLibrary library;

  WEFT_IMPORT(library, ncclGetErrorString);
  WEFT_IMPORT(library, ncclGetUniqueId);
  WEFT_IMPORT(library, ncclCommInitRank);
  WEFT_IMPORT(library, ncclCommDestroy);
  WEFT_IMPORT(library, ncclCommAbort);
  WEFT_IMPORT(library, ncclCommGetAsyncError);
  WEFT_IMPORT(library, ncclGroupStart);
  WEFT_IMPORT(library, ncclGroupEnd);
  WEFT_IMPORT(library, ncclSend);
  WEFT_IMPORT(library, ncclRecv);
};

const Nccl& nccl() {
  static const Nccl* const functions =
      new Nccl{.library = SharedLibrary("NCCL", cuda::toolkit_files("libnccl.so.2"))};
  return *functions;
}

void check(ncclResult_t status, std::string_view call) {
  if (status != ncclSuccess)
    fail<CommunicationError>("{} failed: {}", call, nccl().ncclGetErrorString(status));
}

}  // namespace

void load_nccl() { nccl(); }

NcclChannel::NcclChannel(Device device, std::shared_ptr<SideStream> side, int ranks)
    : device_(std::move(device)),
      side_(std::move(side)),
      ranks_(ranks),
      warm_up_buffer_(driver_of(device_).allocate(warm_up_bytes(ranks))) {}

// NCCL restores the device that was current, and with none would open a context on GPU 0.
NcclChannel::~NcclChannel() {
  if (comm_ == nullptr) return;
  failure_of([&] {
    driver_of(device_).while_current(
        [&] { (is_given_up_ ? nccl().ncclCommAbort : nccl().ncclCommDestroy)(comm_); });
  });
}

ncclUniqueId NcclChannel::make_id() const {
  ncclUniqueId id{};
  driver_of(device_).while_current([&] { check(nccl().ncclGetUniqueId(&id), "ncclGetUniqueId"); });
  return id;
}

void NcclChannel::open(const ncclUniqueId& id, int rank) {
  driver_of(device_).while_current([&] {
    ncclComm_t comm = nullptr;
    check(nccl().ncclCommInitRank(&comm, ranks_, id, rank), "ncclCommInitRank");
    comm_ = comm;
  });
}

void NcclChannel::warm_up(const Exchange& exchange) {
  const Address bytes = warm_up_buffer_->address();
  Messages messages;
  for (const Segment& segment : exchange.sends) {
    if (exchange.is_message(segment)) messages.sends.push_back({segment.peer, bytes, 1});
  }
  for (const Segment& segment : exchange.receives) {
    if (exchange.is_message(segment))
      messages.receives.push_back({segment.peer, bytes + 1 + segment.peer, 1});
  }
  swap(messages);
}

void NcclChannel::swap(const Messages& messages) {
  auto* const stream = static_cast<cudaStream_t>(side_->stream().handle());
  struct Transfer {
    int peer;
    std::byte* data;
    Bytes bytes;
  };
  // Nothing may throw while NCCL's group is open, or all later calls of this thread would join it.
  const auto list = [&](const std::vector<Message>& some) {
    std::vector<Transfer> transfers;
    transfers.reserve(some.size());
    for (const auto& [peer, address, bytes] : some)
      transfers.push_back({peer, driver_of(device_).pointer(address), bytes});
    return transfers;
  };
  const std::vector<Transfer> sends = list(messages.sends);
  const std::vector<Transfer> receives = list(messages.receives);

  const std::scoped_lock lock(mutex_);
  if (comm_ == nullptr) fail<CommunicationError>("The exchange was given up after a fault.");
  driver_of(device_).while_current([&] {
    ncclResult_t status = ncclSuccess;
    const auto add = [&](const std::vector<Transfer>& transfers, auto* operation) {
      for (const auto& [peer, data, bytes] : transfers) {
        if (status == ncclSuccess) status = operation(data, bytes, ncclChar, peer, comm_, stream);
      }
    };
    check(nccl().ncclGroupStart(), "ncclGroupStart");
    add(sends, nccl().ncclSend);
    add(receives, nccl().ncclRecv);
    check(nccl().ncclGroupEnd(), "ncclGroupEnd");
    check(status, "ncclSend or ncclRecv");
  });
}

void NcclChannel::check_transfers() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || comm_ == nullptr) return;
  ncclResult_t status = ncclSuccess;
  check(nccl().ncclCommGetAsyncError(comm_, &status), "ncclCommGetAsyncError");
  check(status, "An NCCL transfer");
}

void NcclChannel::abort() {
  const std::scoped_lock lock(mutex_);
  if (ncclComm_t comm = std::exchange(comm_, nullptr))
    driver_of(device_).while_current([&] { check(nccl().ncclCommAbort(comm), "ncclCommAbort"); });
}

}  // namespace weft
