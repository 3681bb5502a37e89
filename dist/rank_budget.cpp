#include "dist/rank_budget.hpp"

#include <algorithm>

#include "core/host_memory.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// What the least of some ranks sees, shared out among them.
Bytes share_of(const Communicator& ranks, Bytes seen) {
  return std::ranges::min(ranks.gather(seen)) / ranks.size();
}

}  // namespace

Budget rank_budget(const Communicator& world, const Locality& locality, const Device& device,
                   const MemoryTerms& terms) {
  const Bytes host_share = share_of(locality.machine, together(world, available_host_memory));
  const HostAllowance host = together(world, [&] { return host_allowance(host_share); });
  const Bytes device_free =
      share_of(locality.device_mates, together(world, [&] { return device.free_memory(); }));
  Budget budget = budget_of(terms, device_free, host, limits_of(device));
  budget.device_sharers = locality.device_mates.size();
  budget.host_sharers = locality.machine.size();
  return budget;
}

}  // namespace weft
