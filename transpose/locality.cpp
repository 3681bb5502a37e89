#include "transpose/locality.hpp"

#include <algorithm>

#include "core/environment.hpp"
#include "transpose/agreement.hpp"

namespace weft {

Locality::Locality(const Communicator& world, const Driver& driver)
    : machine(world.node()),
      node(split_by_text(machine, environment("WEFTFFT_NODE"))),
      node_of(world.gather(node.gather(world.rank()).front())),
      device_mates(split_by_text(machine, together(world, [&] { return driver.identity(); }))) {}

Communicator split_by_text(const Communicator& comm, const std::string& text) {
  const std::vector<std::string> texts = comm.gather_text(text);
  return comm.split(static_cast<int>(std::ranges::find(texts, text) - texts.begin()));
}

}  // namespace weft
