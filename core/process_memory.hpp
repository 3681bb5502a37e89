#pragma once

#include <string>
#include <weftfft/types.hpp>

// The limits of `ulimit -v` and `ulimit -d`. Unlike those of host_memory(), they hold for each process alone.
namespace weft {

/// The host memory that this process may still take.
struct HostAllowance {
  Bytes bytes = 0;
  /// A sentence to append to a refusal, where a ulimit decides `bytes`. Otherwise empty.
  std::string advice{};
};

/// `share`, or what the process's limits leave if that is less. Up to `headroom` of what they leave is held
/// back. The default is for a plan's budget: planning goes on to start threads and a compiler, which abort
/// the process if they find no memory.
HostAllowance host_allowance(Bytes share, Bytes headroom = 256_MiB);

}  // namespace weft
