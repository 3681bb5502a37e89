#include "cli/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/nvidia.hpp"

namespace weft::cli {
namespace {

struct Model {
  std::string_view flag;
  std::string_view name;
  /// As cuDeviceTotalMem gives it, rounded down: it varies a little with the driver.
  Bytes memory;
  Bytes shared_bytes_per_block;
  Bytes shared_bytes_per_unit;
  int sm;
  Bytes cache_bytes;
  Rates rates;
};

// The H100's memory and arithmetic are measured, and so are its host link and the H200's. The others follow
// the data sheets: memory at 89% of its peak, the other links at 78%, and arithmetic in proportion to the
// multiprocessors and their clock.
constexpr auto kModels = std::to_array<Model>({
    {"v100", "V100 16GB", 16'100_MiB, 96_KiB, 96_KiB, 70, 6_MiB, {800e9, 5.3e12, 2.7e12, 117e9, 12e9}},
    {"a40", "A40", 45'400_MiB, 99_KiB, 100_KiB, 86, 6_MiB, {620e9, 6.4e12, 0.4e12, 25e9, 25e9}},
    {"a100-40", "A100 40GB", 40'300_MiB, 163_KiB, 164_KiB, 80, 40_MiB, {1380e9, 6.6e12, 3.3e12, 230e9, 25e9}},
    {"a100-80", "A100 80GB", 80'900_MiB, 163_KiB, 164_KiB, 80, 40_MiB, {1810e9, 6.6e12, 3.3e12, 230e9, 25e9}},
    {"h100", "H100 80GB", 80'900_MiB, 227_KiB, 228_KiB, 90, 50_MiB, {3000e9, 11.4e12, 5.7e12, 350e9, 34e9}},
    {"h200", "H200", 143'000_MiB, 227_KiB, 228_KiB, 90, 60_MiB, {4270e9, 11.4e12, 5.7e12, 350e9, 46e9}},
    {"gh200",
     "GH200 96GB",
     96'700_MiB,
     227_KiB,
     228_KiB,
     90,
     60_MiB,
     {3560e9, 11.4e12, 5.7e12, 350e9, 350e9}},
    {"b200", "B200", 182'600_MiB, 227_KiB, 228_KiB, 100, 126_MiB, {6850e9, 12.7e12, 6.4e12, 700e9, 46e9}},
});

Names model_names() {
  Names names{"GPU", {}};
  for (const Model& model : kModels) names.values.push_back(model.flag);
  return names;
}

// All links are taken to work.
std::vector<Transport> transports_of(Backend backend, bool has_peer_access) {
  std::vector<Transport> transports;
  if (has_peer_access) transports.push_back(Transport::peer);
  if (backend == Backend::cuda) transports.push_back(Transport::nccl);
  transports.push_back(Transport::mpi);
  // Few MPIs take device pointers, so a plan is taken to use that only when it is asked to.
  if (backend == Backend::cuda) transports.push_back(Transport::mpi_device);
  return transports;
}

}  // namespace

// The other limits are the same for all of them, and are the defaults.
Node parse_gpu(std::string_view text) {
  constexpr int kUsualGpus = 4;
  const Model& model = kModels.at(parse_choice(text, model_names()));
  return {
      .device = {.name = std::string(model.name), .driver = "preset", .is_gpu = true, .memory = model.memory},
      .limits = with_nvidia_rules({.shared_bytes = model.shared_bytes_per_block,
                                   .largest_allocation = model.memory,
                                   .shared_bytes_per_unit = model.shared_bytes_per_unit},
                                  Backend::cuda, model.sm, model.cache_bytes),
      .free_memory = model.memory - kContextBytes,
      .devices = kUsualGpus,
      .ranks = kUsualGpus,
      .transports = transports_of(Backend::cuda, true),
      .rates = model.rates};
}

Node with_memory(Node node, Bytes memory) {
  if (memory <= kContextBytes || memory > kMostMemory) {
    fail<UsageError>("--gpu-memory is {}. It must be more than the {} of a CUDA context, and at most {}.",
                     format_bytes(memory), format_bytes(kContextBytes), format_bytes(kMostMemory));
  }
  node.device.memory = node.limits.largest_allocation = memory;
  node.free_memory = memory - kContextBytes;
  return node;
}

std::string gpu_names() { return fmt::format("{}", fmt::join(model_names().values, ", ")); }

Node this_node(std::optional<Backend> backend) {
  std::vector<DeviceInfo> devices;
  try {
    devices = usable_devices(backend);
  } catch (const UsageError& error) {
    fail<UsageError>("Name a GPU with --gpu: {}. {}", gpu_names(), error.what());
  }
  const Device device(devices.front().backend, devices.front().index);
  return {.device = device.info(),
          .limits = limits_of(device),
          .free_memory = device.free_memory(),
          .devices = static_cast<int>(devices.size()),
          .ranks = static_cast<int>(devices.size()),
          .transports = transports_of(device.info().backend, driver_of(device).peer_access() != nullptr),
          .host = host_memory()};
}

}  // namespace weft::cli
