#pragma once

#include <nccl.h>

#include <memory>
#include <mutex>
#include <vector>
#include <weftfft/device.hpp>

#include "device/driver.hpp"
#include "transpose/exchange.hpp"

namespace weft {

/// Throws UsageError if the library is not there.
void load_nccl();

/// The NCCL communicator of a job. It owns all that its calls use, so a thread that is stuck in one can be
/// left behind with it.
class NcclChannel {
 public:
  struct Message {
    int peer = 0;
    Address address;
    Bytes bytes = 0;
  };
  struct Messages {
    std::vector<Message> sends;
    std::vector<Message> receives;
  };

  NcclChannel(Device device, std::shared_ptr<SideStream> side, int ranks);
  NcclChannel(const NcclChannel&) = delete;
  NcclChannel& operator=(const NcclChannel&) = delete;
  ~NcclChannel();

  /// One rank makes the id, and all open with it. Opening blocks until they all do.
  [[nodiscard]] ncclUniqueId make_id() const;
  void open(const ncclUniqueId& id, int rank);
  /// NCCL connects a pair of ranks, and allocates for it, at their first message. This sends a byte for each.
  void warm_up(const Exchange& exchange);
  /// Queues the messages as one kernel, in which they all travel at once.
  void swap(const Messages& messages);
  /// Throws if an earlier transfer has failed. It asks nothing while another thread queues.
  void check_transfers();
  /// Ends the transfers under way, and all later use. It blocks until the device has nothing that is stuck.
  void abort();
  /// The destructor will then end the transfers under way, and not wait for them.
  void give_up() { is_given_up_ = true; }

 private:
  Device device_;
  std::shared_ptr<SideStream> side_;
  int ranks_;
  std::unique_ptr<Buffer> warm_up_buffer_;
  /// NCCL allows one call at a time on a communicator.
  std::mutex mutex_;
  ncclComm_t comm_ = nullptr;
  bool is_given_up_ = false;
};

}  // namespace weft
