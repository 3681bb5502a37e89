#include "graph/budget.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace weft {
namespace {

std::string limit_text(std::optional<Bytes> stated, Bytes there, int sharers) {
  if (stated == there) return "the budget is " + format_bytes(there);
  return fmt::format("only {} is free{}", format_bytes(there),
                     sharers > 1 ? fmt::format(" for each of the {} ranks that share it", sharers) : "");
}

// What the job has on a host whose CPU is the device.
Bytes joint_bytes(const Budget& budget, const MemoryUse& use) {
  return budget.host_free + (budget.terms.arrays_allocated ? use.arrays + use.host_arrays : 0) +
         (budget.terms.workspace ? use.workspace : 0);
}

// The bytes by which needs are past each limit; negative where there is room.
struct Excesses {
  Bytes device;
  Bytes host;
  Bytes joint;
  Bytes workspace;
  Bytes allocation;
};

Excesses excesses_of(const Budget& budget, const Needs& needs) {
  const MemoryUse& use = needs.memory;
  return {use.device_total() - budget.device_bytes(use), use.host_total() - budget.host_bytes(use),
          budget.is_one_memory ? use.device_total() + use.host_total() - joint_bytes(budget, use) : 0,
          budget.terms.workspace ? needs.shared_workspace - budget.terms.workspace->bytes() : 0,
          std::max(needs.largest_array, needs.largest_buffer) - budget.largest_allocation};
}

}  // namespace

Needs needs_of(const Graph& graph) {
  return {graph.memory, graph.mode == Mode::streamed ? 0 : graph.signature.capacity(),
          graph.resources.largest_buffer(), graph.resources.buffer_offsets().back()};
}

Bytes Budget::device_bytes(const MemoryUse& use) const {
  const Bytes there =
      device_free + (terms.arrays_allocated ? use.arrays : 0) + (terms.workspace ? use.workspace : 0);
  return std::min(terms.memory_budget.value_or(there), there);
}

Bytes Budget::host_bytes(const MemoryUse& use) const {
  const Bytes there = host_free + (terms.arrays_allocated ? use.host_arrays : 0);
  return std::min(terms.host_budget.value_or(there), there);
}

Bytes Budget::excess(const Needs& needs) const {
  const auto [device, host, joint, workspace, allocation] = excesses_of(*this, needs);
  Bytes sum = 0;
  for (const Bytes bytes : {device, host, joint, workspace, allocation}) sum += std::max<Bytes>(0, bytes);
  return sum;
}

std::string Budget::shortage(const Needs& needs) const {
  const MemoryUse& use = needs.memory;
  const Excesses past = excesses_of(*this, needs);
  const std::string_view whose = device_sharers > 0 ? "a rank's" : "the";
  if (past.device > 0 && past.device >= past.host) {
    return fmt::format("needs {} on {} device ({}); {}", format_bytes(use.device_total()), whose,
                       describe(use), limit_text(terms.memory_budget, device_bytes(use), device_sharers));
  }
  if (past.host > 0) {
    return fmt::format("needs {} on {} host ({}); {}", format_bytes(use.host_total()), whose,
                       describe_host(use), limit_text(terms.host_budget, host_bytes(use), host_sharers));
  }
  if (past.joint > 0) {
    return fmt::format("needs {} on {} host, whose CPU is the device; {}",
                       format_bytes(use.device_total() + use.host_total()), whose,
                       limit_text({}, joint_bytes(*this, use), host_sharers));
  }
  if (past.workspace > 0) {
    return fmt::format("needs a workspace of {} bytes; the one given has {}", needs.shared_workspace,
                       needs.shared_workspace - past.workspace);
  }
  if (past.allocation <= 0) return {};
  return fmt::format("needs {} of {}; the device's largest allocation is {}",
                     needs.largest_array >= needs.largest_buffer ? "an array" : "a buffer",
                     format_bytes(largest_allocation + past.allocation), format_bytes(largest_allocation));
}

Budget budget_of(MemoryTerms terms, Bytes device_free, const HostAllowance& host, const Limits& limits) {
  return {std::move(terms),
          limits.is_gpu ? device_free : std::min(device_free, host.bytes),
          host.bytes,
          limits.largest_allocation,
          !limits.is_gpu,
          0,
          0,
          host.advice};
}

std::string describe(const MemoryUse& use) {
  return fmt::format("arrays {}, workspace {}, tables {}, reserve {}", format_bytes(use.arrays),
                     format_bytes(use.workspace), format_bytes(use.tables), format_bytes(use.reserve));
}

std::string describe_host(const MemoryUse& use) {
  return fmt::format("arrays {}, workspace {}, pinned buffers {}", format_bytes(use.host_arrays),
                     format_bytes(use.host_workspace), format_bytes(use.pinned_host));
}

}  // namespace weft
