#pragma once

#include <memory>
#include <vector>

#include "device/driver.hpp"

// The way into each back end. `list_devices` finds at least one, or throws an Error that says why not, and
// `open_device` takes a position in that list.

namespace weft::cuda {
/// False where there is no driver, or the driver shows this process no GPU. True also if the driver fails.
bool is_present();
std::vector<DeviceInfo> list_devices();
std::shared_ptr<Driver> open_device(int index);
}  // namespace weft::cuda

namespace weft::opencl {
std::vector<DeviceInfo> list_devices();
std::shared_ptr<Driver> open_device(int index);
/// The device and context of a caller's `cl_command_queue`.
std::shared_ptr<Driver> open_queue(void* queue);
}  // namespace weft::opencl
