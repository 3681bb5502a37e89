#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>
#include <weftfft/types.hpp>

#include "transpose/communicator.hpp"

namespace weft {

/// MPI messages under way, of any size.
class Requests {
 public:
  explicit Requests(const Communicator& comm) : comm_(comm.handle()) {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  void send(const std::byte* data, Bytes bytes, int peer);
  void receive(std::byte* data, Bytes bytes, int peer);
  [[nodiscard]] bool have_left();
  [[nodiscard]] bool have_arrived();

  /// From any thread, after a fault. Cancels the receives, and makes the other methods throw. True once MPI
  /// writes to none of their buffers any more.
  [[nodiscard]] bool stop();
  void check_running() const;

 private:
  MPI_Comm comm_;
  std::mutex mutex_;
  std::vector<MPI_Request> sends_;
  std::vector<MPI_Request> receives_;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace weft
