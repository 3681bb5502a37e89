#pragma once

#include <cstdlib>
#include <optional>
#include <weftfft/device.hpp>

#include "device/device_state.hpp"

namespace weft {

/// The back end that WEFTFFT_TEST_BACKEND names, if it is set.
inline std::optional<Backend> test_backend() {
  const char* name = std::getenv("WEFTFFT_TEST_BACKEND");
  if (name == nullptr || *name == '\0') return {};
  return parse_name<Backend>(name);
}

/// The device that the tests of one program share.
inline const Device& test_device() {
  // Never closed: Oclgrind has torn itself down by the time that statics are destroyed.
  static const Device* const device = new Device(test_backend());
  return *device;
}

/// Fused passes need stores that reach other blocks in order, which OpenCL does not promise on a GPU.
inline bool can_fuse(const Device& device) {
  return !device.info().is_gpu || limits_of(device).fusion_bytes > 0;
}

}  // namespace weft
