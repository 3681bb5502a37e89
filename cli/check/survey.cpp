#include "cli/check/survey.hpp"

#include <algorithm>

#include "cli/check/timed_calls.hpp"
#include "cli/commands.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

std::vector<RankFindings> survey_ranks(const Communicator& comm, const Locality& locality,
                                       const Device& device) {
  struct Numbers {
    int first_on_device;
    int visible_devices;
    Bytes free_memory;
    HostMemory host_memory;
  };
  const std::vector<RankDevice> devices = gather_devices(comm, device.info());
  const int first_on_device = locality.device_mates.gather(comm.rank()).front();
  const std::vector<Numbers> numbers = comm.gather(together(comm, [&] {
    return Numbers{first_on_device, static_cast<int>(usable_devices(device.info().backend).size()),
                   device.free_memory(), host_memory()};
  }));
  std::vector<RankFindings> ranks;
  ranks.reserve(comm.size());
  for (int i = 0; i < comm.size(); ++i) {
    ranks.push_back({devices[i].host, devices[i].device, locality.node_of[i], numbers[i].first_on_device,
                     numbers[i].visible_devices, numbers[i].free_memory, numbers[i].host_memory});
  }
  return ranks;
}

Bytes measuring_bytes(const Communicator& comm, const Locality& locality, const Device& device) {
  // An exchange has two arrays, up to two workspaces and pinned buffers, and the last plan may still be held.
  constexpr Bytes kArraysOfRoom = 16;
  const Bytes mine = together(comm, [&] {
    const Bytes share = std::min(device.free_memory() / locality.device_mates.size(),
                                 available_host_memory() / locality.machine.size());
    // A GPU's arrays must be well beyond its cache.
    return std::clamp(share / kArraysOfRoom, 64_KiB, device.info().is_gpu ? 128_MiB : 1_MiB);
  });
  return std::ranges::min(comm.gather(mine));
}

CopySpeeds measure_copies(const Communicator& comm, const Device& device, Bytes bytes) {
  Driver& driver = driver_of(device);
  const auto pinned = together(comm, [&] { return driver.allocate_pinned(bytes); });
  const auto buffers =
      together(comm, [&] { return std::array{driver.allocate(bytes), driver.allocate(bytes)}; });
  std::byte* const host = pinned->data();
  const Address first = buffers[0]->address();
  const Address second = buffers[1]->address();
  std::fill_n(host, bytes, std::byte{1});

  const auto speed = [&](const std::function<void()>& copy) {
    const double seconds = median_seconds(comm, [&] {
      copy();
      driver.finish({});
    });
    return speed_of(comm.gather(static_cast<double>(bytes) / seconds));
  };
  CopySpeeds speeds;
  speeds.to_device = speed([&] { driver.upload({}, first, host, bytes); });
  speeds.within_device = speed([&] { driver.copy({}, second, first, bytes); });
  speeds.to_host = speed([&] { driver.download({}, host, second, bytes); });
  return speeds;
}

}  // namespace weft::cli
