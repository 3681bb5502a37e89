#pragma once

#include <optional>
#include <string>

#include "transpose/communicator.hpp"
#include "verify/record.hpp"
#include "verify/selection.hpp"

// How much a rank's workers may do at once.
namespace weft::verify {

struct Memory {
  Bytes host = 0;
  Bytes device = 0;

  friend Memory operator+(Memory a, Memory b) { return {a.host + b.host, a.device + b.device}; }
  [[nodiscard]] bool fits_in(Memory room) const { return host <= room.host && device <= room.device; }
};

struct Capacity {
  int jobs = 1;
  /// For the cases, once the workers themselves are counted.
  Memory room{};
  /// All the host memory that this rank can count on.
  Bytes host_limit = 0;
  /// A CPU's device memory is the host's.
  bool device_is_host = false;
  bool is_streamed = false;

  /// A generous estimate. When it is too low all the same, the case is tried again alone.
  [[nodiscard]] Memory need_of(const Batch& batch) const;
  /// Why the case cannot run here even alone. The system would kill it rather than refuse it memory.
  [[nodiscard]] std::optional<std::string> host_shortfall(const Case& what, int ranks_here) const;
};

/// A rank's place on its node, whose ranks divide its cores, its memory and its devices.
struct NodeShare {
  int rank = 0;
  int ranks = 1;
  /// The ranks that are bound to the same cores as this one, itself included.
  Index ranks_on_cores = 1;
};

/// Collective.
NodeShare share_of_node(const Communicator& world);

/// By default there is a job for every `ranks_per_job` cores, as far as memory allows.
Capacity capacity_of(NodeShare node, const Machine& machine, std::optional<int> jobs, int ranks_per_job,
                     bool is_streamed = false);

}  // namespace weft::verify
