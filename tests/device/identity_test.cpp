#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <span>

#include "device/opencl/devices.hpp"
#include "tests/device/scratch.hpp"

namespace {

/// While this has a value, every device passes for a GPU of AMD's on that bus, with no UUID.
std::optional<cl_uchar> amd_bus;

cl_int answer(std::span<const std::byte> bytes, void* value, std::size_t* size) {
  if (value != nullptr) std::ranges::copy(bytes, static_cast<std::byte*>(value));
  if (size != nullptr) *size = bytes.size();
  return CL_SUCCESS;
}

}  // namespace

// This takes the place of the loader's function in this program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  if (amd_bus && name == CL_DEVICE_TYPE) {
    const std::array<cl_device_type, 1> type{CL_DEVICE_TYPE_GPU};
    return answer(std::as_bytes(std::span(type)), value, size);
  }
  if (amd_bus && name == CL_DEVICE_EXTENSIONS)
    return answer(std::as_bytes(std::span("cl_amd_device_attribute_query")), value, size);
  if (amd_bus && name == CL_DEVICE_TOPOLOGY_AMD) {
    std::array<cl_uchar, 24> topology{1};
    topology[21] = *amd_bus;
    return answer(std::as_bytes(std::span(topology)), value, size);
  }
  static auto* const real = reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, "clGetDeviceInfo"));
  return real(device, name, room, value, size);
}

namespace weft::opencl {
namespace {

// Of the only GPU that a rank sees.
std::string identity(cl_uchar bus, const char* variable, const char* value) {
  const ScratchVariable binding(variable, value);
  cl_device_id device = find_devices().front();
  amd_bus = bus;
  std::string found = identity_of(device);
  amd_bus.reset();
  return found;
}

TEST(OpenClIdentity, DiffersBetweenRanksThatAreBoundToTheirOwnGpus) {
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(identity(7, name, "2"), identity(7, name, "2"));
    EXPECT_NE(identity(7, name, "2"), identity(7, name, "3"));
    EXPECT_NE(identity(7, name, "0"), identity(8, name, "0")) << "Slurm has hidden the other device files";
  }
}

}  // namespace
}  // namespace weft::opencl
