#include "device/opencl/devices.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <mutex>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "device/backends.hpp"
#include "device/nvidia.hpp"

namespace weft::opencl {
namespace {

template <class Value>
Value property(cl_device_id device, cl_device_info name) {
  return query<Value>(clGetDeviceInfo, device, name);
}

std::string platform_name(cl_device_id device) {
  return query<std::string>(clGetPlatformInfo, platform_of(device), CL_PLATFORM_NAME);
}

bool has_extension(cl_device_id device, std::string_view name) {
  return property<std::string>(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

bool is_gpu(cl_device_id device) {
  return (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

bool can_run_kernels(cl_device_id device) {
  return property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_TRUE &&
         property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE;
}

std::vector<cl_platform_id> find_platforms() {
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0)) {
    fail<UsageError>(
        "No OpenCL platform is installed. Install the GPU's OpenCL driver, or pocl-opencl-icd to run on the "
        "CPU.");
  }
  check(status, "list its platforms");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");
  return platforms;
}

// A platform whose hardware is absent or broken must not hide the others.
std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS) return {};
  return devices;
}

// A caller's sub-device counts as the device that it is a part of.
int position_of(cl_device_id device) {
  const std::vector<cl_device_id> devices = find_devices();
  for (; device != nullptr; device = property<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE)) {
    const auto found = std::ranges::find(devices, device);
    if (found != devices.end()) return static_cast<int>(found - devices.begin());
  }
  fail<UsageError>("That OpenCL device is not available, or has no compiler.");
}

}  // namespace

std::vector<cl_device_id> find_devices() {
  refuse_forked_child();
  // Some drivers break when two threads are the first to ask at once.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : find_platforms()) {
    std::ranges::copy_if(devices_of(platform), std::back_inserter(devices), can_run_kernels);
  }
  if (devices.empty())
    fail<UsageError>("OpenCL is installed, but none of its platforms has a usable device.");
  std::ranges::stable_partition(devices, is_gpu);
  return devices;
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices;
  std::ranges::transform(find_devices(), std::back_inserter(devices), describe);
  return devices;
}

cl_platform_id platform_of(cl_device_id device) {
  return property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
}

DeviceInfo describe(cl_device_id device) {
  return {
      .backend = Backend::opencl,
      .index = position_of(device),
      .name = property<std::string>(device, CL_DEVICE_NAME),
      .driver = fmt::format("{} {}", platform_name(device), property<std::string>(device, CL_DRIVER_VERSION)),
      .is_gpu = is_gpu(device),
      .memory = static_cast<Bytes>(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE))};
}

std::optional<int> nvidia_sm(cl_device_id device) {
  constexpr cl_uint kNvidia = 0x10de;
  // PoCL can drive these GPUs too, with a compiler of its own.
  if (property<cl_uint>(device, CL_DEVICE_VENDOR_ID) != kNvidia ||
      !has_extension(device, "cl_nv_compiler_options"))
    return {};
  return static_cast<int>(10 * property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                          property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
}

Limits limits_of(cl_device_id device) {
  Limits limits;
  limits.shared_bytes = static_cast<Bytes>(property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE));
  limits.threads_per_block = static_cast<int>(std::min<std::size_t>(
      {static_cast<std::size_t>(limits.threads_per_block),
       property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
       property<std::vector<std::size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0)}));
  // OpenCL has no query for this, and some drivers count a launch's work-items in 32 bits.
  limits.blocks_per_launch = std::min<Index>(
      limits.blocks_per_launch, std::numeric_limits<std::uint32_t>::max() / limits.threads_per_block);
  limits.largest_allocation = static_cast<Bytes>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  limits.has_f64 = has_extension(device, "cl_khr_fp64");
  limits.adds_doubles = has_extension(device, "cl_khr_int64_base_atomics");
  limits.is_gpu = is_gpu(device);
  limits.shared_bytes_per_unit = std::max(limits.shared_bytes_per_unit, limits.shared_bytes);
  const std::optional<int> sm = nvidia_sm(device);
  if (!sm) return limits;
  // NVIDIA's compiler keeps a few bytes of local memory for itself, and pads them to the array's alignment.
  limits.shared_bytes -= 128;
  // OpenCL tells neither a unit's shared memory nor the L2's size. The large chips, whose minor version is 0,
  // have so much for each unit.
  const bool is_large = *sm >= 80 && *sm % 10 == 0 && *sm < 120;
  if (is_large) limits.shared_bytes_per_unit = *sm == 80 ? 164_KiB : 228_KiB;
  const Bytes cache_per_unit = *sm % 10 == 0 ? 384_KiB : 0;
  return with_nvidia_rules(limits, Backend::opencl, *sm,
                           cache_per_unit * property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
}

std::string identity_of(cl_device_id device) {
  if (has_extension(device, "cl_khr_device_uuid")) {
    const auto uuid = property<std::array<cl_uchar, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    return fmt::format("{:02x}", fmt::join(uuid, ""));
  }
  if (has_extension(device, "cl_khr_pci_bus_info")) {
    const auto bus = property<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return fmt::format("pci {:x}:{:x}:{:x}.{:x}", bus.pci_domain, bus.pci_bus, bus.pci_device,
                       bus.pci_function);
  }
  if (!is_gpu(device)) return "host";
  // A rank that is bound to a GPU finds it at position 0. Such ranks differ in the variables that hide the
  // other GPUs, or, where Slurm hides the device files, in the bus address alone.
  std::string identity = fmt::format("opencl {}", position_of(device));
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"})
    identity += fmt::format(";{}", environment(name));
  if (has_extension(device, "cl_amd_device_attribute_query")) {
    // cl_device_topology_amd, which not all headers have, ends with the bus, the device and the function. It
    // lacks the PCI domain, so it cannot stand alone.
    const auto topology = property<std::array<cl_uchar, 24>>(device, CL_DEVICE_TOPOLOGY_AMD);
    identity += fmt::format(";{:x}", fmt::join(topology.end() - 3, topology.end(), ":"));
  }
  return identity;
}

bool is_pocl(cl_device_id device) { return platform_name(device) == "Portable Computing Language"; }

}  // namespace weft::opencl
