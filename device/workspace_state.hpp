#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <weftfft/workspace.hpp>

#include "device/driver.hpp"

namespace weft {

/// What stands behind a public Workspace.
struct detail::WorkspaceState {
  WorkspaceState(const Device& owner, Bytes size);

  Device device;
  Bytes bytes;
  std::unique_ptr<Buffer> buffer;
  /// The end of the last call of any plan that uses it.
  std::unique_ptr<Event> last_call;
  /// Held while such a call is being queued.
  std::mutex queueing;
  /// Held from before the ranks agree on a distributed call, until that call is queued.
  std::mutex distributed_call;
  /// A distributed call has failed part-way, so other ranks may still store into the buffer.
  std::atomic<bool> is_spoiled = false;

  /// Throws UsageError if another thread is in a distributed call. To wait for that thread could deadlock,
  /// since on another rank the two may come in the other order.
  [[nodiscard]] std::unique_lock<std::mutex> claim_for_ranks();

  /// Throws UsageError if it is on another device, and DeviceError if it is spoiled.
  static WorkspaceState& of(const Workspace& workspace, const Device& device);
};

}  // namespace weft
