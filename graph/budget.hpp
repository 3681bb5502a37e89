#pragma once

#include <optional>
#include <string>
#include <weftfft/workspace.hpp>

#include "core/process_memory.hpp"
#include "graph/graph.hpp"

namespace weft {

/// What the caller's options say about memory.
struct MemoryTerms {
  std::optional<Bytes> memory_budget{};
  bool arrays_allocated = false;
  std::optional<Bytes> host_budget{};
  Residence residence = Residence::device;
  std::optional<Mode> mode{};
  std::optional<Workspace> workspace{};
  /// Where nothing fits with the arrays on the device, they may go to the host.
  bool may_stream = false;
};

template <class AnyOptions>
MemoryTerms terms_of(const AnyOptions& options) {
  return {options.memory_budget, options.arrays_allocated, options.host_budget, options.residence,
          options.mode,          options.workspace};
}

/// What a graph asks of one rank.
struct Needs {
  MemoryUse memory{};
  /// The larger of the caller's arrays, if they are on the device.
  Bytes largest_array = 0;
  /// Of the plan's own buffers: the largest, and all that a caller's Workspace would have to hold.
  Bytes largest_buffer = 0;
  Bytes shared_workspace = 0;
};

Needs needs_of(const Graph& graph);

/// The memory that a job may take on one rank.
struct Budget {
  MemoryTerms terms{};
  /// What is free for this rank.
  Bytes device_free = 0;
  Bytes host_free = 0;
  Bytes largest_allocation = 0;
  /// A CPU's device memory is the host's, so the host's limit covers both.
  bool is_one_memory = false;
  /// For messages: the ranks that share the device and the host, or 0 where there are no ranks.
  int device_sharers = 0;
  int host_sharers = 0;
  /// Ends a refusal, where a ulimit decides `host_free`.
  std::string advice{};

  /// For a job that needs `use`. A stated budget cannot make memory that is not there.
  [[nodiscard]] Bytes device_bytes(const MemoryUse& use) const;
  [[nodiscard]] Bytes host_bytes(const MemoryUse& use) const;
  /// By how much the needs are past their limits, in all; 0 if they fit.
  [[nodiscard]] Bytes excess(const Needs& needs) const;
  /// "needs 2 GiB on the device (...); the budget is 1 GiB", or nothing if all fits.
  [[nodiscard]] std::string shortage(const Needs& needs) const;
};

Budget budget_of(MemoryTerms terms, Bytes device_free, const HostAllowance& host, const Limits& limits);

/// "arrays 2 GiB, workspace 1 GiB, tables 4 KiB, reserve 32 MiB"
std::string describe(const MemoryUse& use);
/// "arrays 2 GiB, workspace 0 B, pinned buffers 64 MiB"
std::string describe_host(const MemoryUse& use);

}  // namespace weft
