#include "dist/budgets.hpp"

#include <algorithm>

#include <locale>
#include <sstream>
#include "core/fail.hpp"
#include "core/process_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/locality.hpp"

namespace weft {

Bytes Size::for_one_of(int ranks, Bytes shared) const {
  if (percent == 0) return bytes;
  return std::max<Bytes>(1, static_cast<Bytes>(static_cast<double>(shared) * percent / 100 / ranks));
}

Size parse_size(std::string_view text) {
  if (text.find('%') == std::string_view::npos) return {.bytes = parse_bytes(text)};
  std::istringstream words{std::string(text)};
  words.imbue(std::locale::classic());
  double percent = 0;
  std::string sign;
  std::string rest;
  words >> percent >> sign >> rest;
  if (percent <= 0 || percent > 100 || sign != "%" || !rest.empty())
    fail<UsageError>("Cannot read '{}' as a percentage. Write a number above 0 and up to 100, as in 80%.",
                     text);
  return {.percent = percent};
}

Budgets budgets_of(const SharedMemory& memory, const BudgetFlags& flags) {
  // The process itself still grows, by the kernel compiler above all.
  constexpr Bytes kHeadroom = 512_MiB;
  const Bytes share = memory.host.available / memory.ranks_on_host;
  Budgets budgets{.host = share - std::min(kHeadroom, share / 4), .ranks_on_device = memory.ranks_on_device};
  if (flags.host)
    budgets.host = std::min(share, flags.host->for_one_of(memory.ranks_on_host, memory.host.limit));
  if (flags.device) budgets.device = flags.device->for_one_of(memory.ranks_on_device, memory.device);
  return budgets;
}

Budgets budgets_of(const Communicator& comm, const Device& device, const BudgetFlags& flags) {
  const Locality locality(comm, driver_of(device));
  Budgets budgets = budgets_of(
      {device.info().memory, locality.device_mates.size(), host_memory(), locality.machine.size()}, flags);
  budgets.host = std::ranges::min(comm.gather(host_allowance(budgets.host).bytes));
  return budgets;
}

}  // namespace weft
