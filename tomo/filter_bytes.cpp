#include "tomo/filter_bytes.hpp"

#include "device/device_state.hpp"
#include "graph/local_graph.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {

Bytes filter_bytes(const Device& device, const Filtering& filtering) {
  const Budget boundless{.device_free = kAnyBytes, .host_free = kAnyBytes, .largest_allocation = kAnyBytes};
  const MemoryUse use =
      filter_graph(design_of(filtering), kFilterInPlace.placement, boundless, limits_of(device)).memory;
  return use.workspace + use.tables;
}

}  // namespace weft::tomo
