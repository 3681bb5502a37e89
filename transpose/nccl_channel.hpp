#pragma once

#include <nccl.h>

#include <functional>
#include <memory>
#include <mutex>
#include <weftfft/device.hpp>

#include "device/driver.hpp"
#include "transpose/exchange.hpp"

namespace weft {

/// Throws UsageError if the library is not there.
void load_nccl();

/// The NCCL communicator of one process group. It owns all that its calls use, so a thread that is stuck in
/// one can be left behind with it.
class NcclChannel {
 public:
  struct Message {
    Address address;
    Bytes bytes = 0;
  };
  /// Says where the message for a range lies, to or from a member of the process group.
  using Locate = std::function<Message(int member, ByteRange range)>;

  NcclChannel(Device device, std::shared_ptr<SideStream> side, const ProcessGroup& group);
  NcclChannel(const NcclChannel&) = delete;
  NcclChannel& operator=(const NcclChannel&) = delete;
  ~NcclChannel();

  [[nodiscard]] const ProcessGroup& group() const { return group_; }

  /// One member makes the id, and all open with it. Opening blocks until they all do.
  [[nodiscard]] ncclUniqueId make_id() const;
  void open(const ncclUniqueId& id, int rank);
  /// NCCL connects a pair of ranks, and allocates for it, at their first message. This sends a byte for each.
  void warm_up(const Exchange& exchange);
  /// Queues the sends and receives of a chunk.
  void swap(const Exchange& exchange, int chunk, const Locate& outgoing, const Locate& incoming);
  /// Throws if an earlier transfer has failed. It asks nothing while another thread queues.
  void check_transfers();
  /// Ends the transfers under way, and all later use. It blocks until the device has nothing that is stuck.
  void abort();
  /// The destructor will then end the transfers under way, and not wait for them.
  void give_up() { is_given_up_ = true; }

 private:
  Device device_;
  std::shared_ptr<SideStream> side_;
  ProcessGroup group_;
  std::unique_ptr<Buffer> warm_up_buffer_;
  /// NCCL allows one call at a time on a communicator.
  std::mutex mutex_;
  ncclComm_t comm_ = nullptr;
  bool is_given_up_ = false;
};

}  // namespace weft
