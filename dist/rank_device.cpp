#include "dist/rank_device.hpp"

#include <algorithm>
#include <array>
#include <weftfft/plan.hpp>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/launch.hpp"
#include "device/device_state.hpp"
#include "dist/call_order.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

/// From the most preferred to the least.
enum class DeviceKind : char { cuda_gpu, opencl_gpu, cpu };

DeviceKind kind_of(const DeviceInfo& device) {
  if (device.backend == Backend::cuda) return DeviceKind::cuda_gpu;
  return device.is_gpu ? DeviceKind::opencl_gpu : DeviceKind::cpu;
}

std::string_view description_of(DeviceKind kind) {
  constexpr auto kDescriptions = std::to_array<std::string_view>({"a CUDA GPU", "an OpenCL GPU", "a CPU"});
  return kDescriptions.at(static_cast<std::size_t>(kind));
}

std::string why_this_rank_lacks(DeviceKind kind, std::optional<Backend> wanted) {
  if (kind == DeviceKind::opencl_gpu) return "OpenCL finds no GPU there.";
  if (wanted) return "It asked for the back end opencl.";
  const std::vector<BackendStatus> backends = list_backends();
  return std::ranges::find(backends, Backend::cuda, &BackendStatus::backend)->problem;
}

}  // namespace

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check_mpi(MPI_Get_processor_name(name.data(), &length), "MPI_Get_processor_name");
  return {name.data(), static_cast<std::size_t>(length)};
}

// One rank on a slower kind of device would hold up all the others, and nothing would show why.
void require_same_kind(const Communicator& world, const DeviceInfo& mine, std::optional<Backend> wanted) {
  const std::vector<DeviceKind> kinds = world.gather(kind_of(mine));
  const auto best = std::ranges::min_element(kinds);
  together(world, [&] {
    if (kind_of(mine) == *best) return;
    fail<UsageError>(
        "All ranks must have the same kind of device. This one, on {}, would run on {}, and rank {} on {}. "
        "{}",
        host_name(), description_of(kind_of(mine)), best - kinds.begin(), description_of(*best),
        why_this_rank_lacks(*best, wanted));
  });
}

int choose_device(std::span<const std::optional<int>> local_ranks, int node_rank, int devices) {
  std::vector<int> named;
  std::vector<int> loads(devices);
  for (const std::optional<int>& local_rank : local_ranks) {
    if (!local_rank) return node_rank % devices;
    ++loads[named.emplace_back(*local_rank % devices)];
  }
  if (std::ranges::max(loads) <= ceil_div(std::ssize(named), devices)) return named[node_rank];
  // The launcher's numbers would crowd some GPUs and leave others idle, as those of every second rank do.
  return (named.front() + node_rank) % devices;
}

Device device_for_rank(MPI_Comm comm, std::optional<Backend> backend) {
  const Communicator world = begin_making(comm);
  const Communicator node = world.node();
  const std::vector<std::optional<int>> local_ranks = node.gather(launcher_local_rank());
  const DeviceInfo mine = together(world, [&] {
    const std::vector<DeviceInfo> devices = usable_devices(backend);
    return devices[choose_device(local_ranks, node.rank(), static_cast<int>(devices.size()))];
  });
  require_same_kind(world, mine, backend);
  return together(world, [&] { return Device(mine.backend, mine.index); });
}

}  // namespace weft
