#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <weftfft/array.hpp>
#include <weftfft/device.hpp>

#include "core/text.hpp"
#include "device/driver.hpp"

namespace weft {

/// What stands behind a public Device.
struct detail::DeviceState {
  std::shared_ptr<Driver> driver;
  Limits limits;

  static const DeviceState& of(const Device& device) { return *device.state_; }
  [[nodiscard]] Device wrap() const { return Device(std::make_shared<const DeviceState>(*this)); }
};

inline Driver& driver_of(const Device& device) { return *detail::DeviceState::of(device).driver; }
inline const Limits& limits_of(const Device& device) { return detail::DeviceState::of(device).limits; }

/// The same device, planned for as if it had these limits. Small limits bring large-size paths to small
/// sizes.
inline Device with_limits(const Device& device, const Limits& limits) {
  return detail::DeviceState{detail::DeviceState::of(device).driver, limits}.wrap();
}

inline Address address_of(const View& view) { return {view.handle(), view.offset_bytes()}; }

/// The devices among which the ranks of a node choose: the preferred back end's GPUs, or its CPUs if it has
/// none. Throws UsageError, with each back end's problem, when there is none.
std::vector<DeviceInfo> usable_devices(std::optional<Backend> backend);

/// A buffer with a copy of the bytes, which is there when this returns.
std::unique_ptr<Buffer> allocate_holding(Driver& driver, std::span<const std::byte> bytes);

/// Throws DeviceError when the time is up first.
void wait_for(Event& event, Timeout timeout);

inline Names names_of(Backend) { return {"back end", {"cuda", "opencl"}}; }

}  // namespace weft
