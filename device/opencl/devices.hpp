#pragma once

#include <optional>
#include <string>
#include <vector>
#include <weftfft/device.hpp>

#include "device/limits.hpp"
#include "device/opencl/api.hpp"

// What OpenCL says about its devices before any is opened.
namespace weft::opencl {

/// The devices of all platforms, GPUs first. Throws UsageError when there is none.
std::vector<cl_device_id> find_devices();

cl_platform_id platform_of(cl_device_id device);
DeviceInfo describe(cl_device_id device);
/// 90 for compute capability 9.0; nothing unless NVIDIA's own driver runs the device.
std::optional<int> nvidia_sm(cl_device_id device);
Limits limits_of(cl_device_id device);
/// See Driver::identity.
std::string identity_of(cl_device_id device);
bool is_pocl(cl_device_id device);

}  // namespace weft::opencl
