#include "verify/capacity.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/arithmetic.hpp"
#include "core/control_groups.hpp"
#include "core/environment.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "verify/examples.hpp"

namespace weft::verify {
namespace {

// A compiler on the host, and a context on a GPU.
constexpr Memory kPerProcess{512_MiB, 640_MiB};

// A container may see all the cores of its machine, and have the time of only a few.
Index cores_in_quota() {
  Index cores = CPU_SETSIZE;
  for (const std::filesystem::path& group : control_groups("cpu")) {
    Index quota = 0;
    Index period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(quota, period));
  }
  return cores;
}

Bytes host_need(const Case& what, int ranks_here, const Capacity& capacity) {
  const Bytes arrays = array_bytes(what.transform) * (what.placement == Placement::in_place ? 1 : 2);
  // A streamed plan has a copy of the arrays on the host, and may take a workspace there.
  const Bytes streamed = capacity.is_streamed ? arrays + array_bytes(what.transform) : 0;
  return ranks_here * example_bytes(what) + (capacity.device_is_host ? arrays : 0) + streamed;
}

}  // namespace

Memory Capacity::need_of(const Batch& batch) const {
  Memory most;
  for (const Case& what : batch) {
    const int ranks = std::max(1, team_size(what));
    const Bytes workspace = array_bytes(what.transform);
    const Bytes host = host_need(what, ranks, *this) + (device_is_host ? workspace : 0);
    const Bytes device = 2 * array_bytes(what.transform) + workspace;
    most.host = std::max(most.host, host + (ranks - 1) * kPerProcess.host);
    most.device = std::max(most.device, device + (device_is_host ? 0 : (ranks - 1) * kPerProcess.device));
  }
  return most;
}

std::optional<std::string> Capacity::host_shortfall(const Case& what, int ranks_here) const {
  const Bytes need = host_need(what, ranks_here, *this);
  if (need <= host_limit) return {};
  return fmt::format("Checking it takes about {} of host memory, and there are {}.", format_bytes(need),
                     format_bytes(host_limit));
}

NodeShare share_of_node(const Communicator& world) {
  const Communicator node = world.node();
  cpu_set_t mine{};
  if (sched_getaffinity(0, sizeof mine, &mine) != 0) CPU_ZERO(&mine);
  const auto is_same = [&](const cpu_set_t& other) { return CPU_EQUAL(&mine, &other); };
  return {node.rank(), node.size(), std::ranges::count_if(node.gather(mine), is_same)};
}

Capacity capacity_of(NodeShare node, const Machine& machine, std::optional<int> jobs, int ranks_per_job,
                     bool is_streamed) {
  const bool device_is_host = !machine.device.is_gpu;
  const Memory share{available_host_memory() / node.ranks,
                     machine.free_memory / ceil_div(node.ranks, machine.devices)};
  const Index cores = std::min(usable_cores() / node.ranks_on_cores, cores_in_quota() / node.ranks);
  // The workers themselves may take half.
  const Bytes affordable = std::min({cores, share.host / 2 / kPerProcess.host,
                                     device_is_host ? share.host : share.device / 2 / kPerProcess.device});
  const int count = jobs.value_or(std::max(1, static_cast<int>(affordable) / ranks_per_job));
  return {.jobs = count,
          .room = {share.host - count * kPerProcess.host,
                   share.device - (device_is_host ? 0 : count * kPerProcess.device)},
          .host_limit = share.host,
          .device_is_host = device_is_host,
          .is_streamed = is_streamed};
}

}  // namespace weft::verify
