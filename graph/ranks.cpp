#include "graph/ranks.hpp"

#include "core/host_memory.hpp"
#include "device/device_state.hpp"
#include "graph/local_graph.hpp"

namespace weft {

MemoryTerms terms_of(const HaloOptions& options) {
  return {options.memory_budget, options.arrays_allocated, options.host_budget, Residence::device, Mode::fast,
          options.workspace};
}

void Ranks::call(std::string_view /*name*/, std::string_view /*parameters*/, const Work& check,
                 const Work& work) {
  check();
  work();
}

// One rank sends nothing, so it takes any transport.
std::unique_ptr<Runnable> Ranks::start_halo(const Device& device, const HaloDesign& design,
                                            const Box& /*box*/, const HaloOptions& options) const {
  const Limits& limits = limits_of(device);
  const Budget budget =
      budget_of(terms_of(options), device.free_memory(), host_allowance(available_host_memory()), limits);
  return std::make_unique<LocalJob>(device, halo_graph(design, budget, limits), options.workspace);
}

}  // namespace weft
