#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/workspace_state.hpp"

namespace weft {

Workspace::Workspace(const Device& device, Bytes bytes) {
  if (bytes < 0) fail<UsageError>("A workspace cannot have {} bytes.", bytes);
  const Bytes largest = limits_of(device).largest_allocation;
  if (bytes > largest) {
    fail<MemoryError>("A workspace of {} exceeds the largest allocation of {}, which is {}.",
                      format_bytes(bytes), device.info().name, format_bytes(largest));
  }
  state_ = std::make_shared<detail::WorkspaceState>(device, bytes);
}

Bytes Workspace::bytes() const { return state_ ? state_->bytes : 0; }

detail::WorkspaceState::WorkspaceState(const Device& owner, Bytes size)
    : device(owner),
      bytes(size),
      buffer(driver_of(owner).allocate(size)),
      last_call(driver_of(owner).make_event(Timing::off)) {}

detail::WorkspaceState& detail::WorkspaceState::of(const Workspace& workspace, const Device& device) {
  if (!workspace.state_) fail<UsageError>("The workspace has been moved from.");
  if (&driver_of(workspace.state_->device) != &driver_of(device)) {
    fail<UsageError>("The workspace is on another device than the plan.");
  }
  if (workspace.state_->is_spoiled) {
    fail<DeviceError>(
        "A call that used this workspace failed part-way, so other ranks may still write to it. Make a new "
        "Workspace, and new plans for it.");
  }
  return *workspace.state_;
}

std::unique_lock<std::mutex> detail::WorkspaceState::claim_for_ranks() {
  std::unique_lock claim(distributed_call, std::try_to_lock);
  if (!claim) {
    fail<UsageError>(
        "Two threads called distributed plans that share a workspace. Call them from one thread, or give "
        "each thread a workspace of its own.");
  }
  return claim;
}

}  // namespace weft
