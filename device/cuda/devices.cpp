#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>

#include "core/fail.hpp"
#include "device/backends.hpp"
#include "device/cuda/driver.hpp"
#include "device/nvidia.hpp"

namespace weft::cuda {
namespace {

constexpr std::string_view kDescribing = "describe a GPU";

struct DriverVersion {
  int major;
  int minor;
};

DriverVersion start_driver() {
  const CUresult status = api().cuInit(0);
  if (status == CUDA_ERROR_NO_DEVICE) {
    fail<UsageError>(
        "NVIDIA's driver finds no GPU. In a job, ask for one; elsewhere, check CUDA_VISIBLE_DEVICES.");
  }
  check(status, "start");
  int number = 0;
  check(api().cuDriverGetVersion(&number), "give its version");
  const DriverVersion version{number / 1000, number % 1000 / 10};
  if (version.major < 12) {
    fail<UsageError>("NVIDIA's driver is for CUDA {}.{}; weftfft needs 12 or later.", version.major,
                     version.minor);
  }
  return version;
}

int attribute(CUdevice device, CUdevice_attribute name) {
  int value = 0;
  check(api().cuDeviceGetAttribute(&value, name, device), kDescribing);
  return value;
}

Gpu describe(int ordinal, int index, DriverVersion driver) {
  CUdevice device = 0;
  check(api().cuDeviceGet(&device, ordinal), kDescribing);
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), name.size() - 1, device), kDescribing);
  std::size_t memory = 0;
  check(api().cuDeviceTotalMem(&memory, device), kDescribing);
  const Target target{.sm = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                            attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                      .cuda_major = driver.major};
  const std::string versions =
      fmt::format("CUDA {}.{}, {}", driver.major, driver.minor, compiler_name(target));
  return {.handle = device,
          .target = target,
          .info = {.backend = Backend::cuda,
                   .index = index,
                   .name = name.data(),
                   .driver = versions,
                   .is_gpu = true,
                   .memory = static_cast<Bytes>(memory)}};
}

}  // namespace

// This loads cuInit alone, because a driver that is too old for api() may have GPUs or not.
bool is_present() {
  try {
    const SharedLibrary driver("NVIDIA's driver", {"libcuda.so.1"});
    const CUresult status = driver.function<decltype(::cuInit)>("cuInit")(0);
    return status != CUDA_ERROR_NO_DEVICE && status != CUDA_ERROR_STUB_LIBRARY;
  } catch (const UsageError&) {
    return false;
  }
}

std::vector<Gpu> find_gpus() {
  const DriverVersion driver = start_driver();
  int count = 0;
  check(api().cuDeviceGetCount(&count), "count the GPUs");
  std::vector<Gpu> gpus;
  std::string problem = "NVIDIA's driver finds no GPU.";
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      gpus.push_back(describe(ordinal, static_cast<int>(gpus.size()), driver));
    } catch (const UsageError& error) {
      problem = error.what();  // An old display card must not hide the others.
    }
  }
  if (gpus.empty()) throw UsageError(problem);
  return gpus;
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices;
  for (const Gpu& gpu : find_gpus()) devices.push_back(gpu.info);
  return devices;
}

Limits CudaDriver::limits() const {
  const Limits plain{
      .shared_bytes = attribute(device(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .threads_per_block = attribute(device(), CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .blocks_per_launch = attribute(device(), CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
      .largest_allocation = info().memory,
      .shared_bytes_per_unit = attribute(device(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .registers_per_unit = attribute(device(), CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)};
  return with_nvidia_rules(plain, Backend::cuda, gpu_.target.sm,
                           attribute(device(), CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
}

std::string CudaDriver::identity() const {
  CUuuid uuid{};
  check(api().cuDeviceGetUuid(&uuid, device()), kDescribing);
  const auto bytes = std::bit_cast<std::array<unsigned char, sizeof(uuid)>>(uuid);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace weft::cuda
