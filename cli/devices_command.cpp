#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "dist/rank_device.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

std::vector<RankDevice> gather_devices(const Communicator& comm, const DeviceInfo& mine) {
  const std::vector<std::string> hosts = comm.gather_text(host_name());
  const std::vector<Backend> backends = comm.gather(mine.backend);
  const std::vector<int> indices = comm.gather(mine.index);
  const std::vector<std::string> names = comm.gather_text(mine.name);
  const std::vector<std::string> drivers = comm.gather_text(mine.driver);
  const std::vector<char> are_gpus = comm.gather(static_cast<char>(mine.is_gpu));
  const std::vector<Bytes> memories = comm.gather(mine.memory);

  std::vector<RankDevice> ranks;
  ranks.reserve(comm.size());
  for (int i = 0; i < comm.size(); ++i) {
    ranks.push_back(
        {hosts[i], {backends[i], indices[i], names[i], drivers[i], are_gpus[i] != 0, memories[i]}});
  }
  return ranks;
}

void declare(Flags& flags, DevicesRequest& request) { add_backend(flags, request.backend); }

// With no device at all, the error of device_for_rank tells what each back end lacks.
DevicesResult run(const Communicator& comm, const DevicesRequest& request) {
  const Device device = device_for_rank(comm.handle(), request.backend);
  return {.backends = together(comm, list_backends), .ranks = gather_devices(comm, device.info())};
}

}  // namespace weft::cli
