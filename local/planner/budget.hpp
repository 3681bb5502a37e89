#pragma once

#include <functional>
#include <optional>
#include <string>
#include <weftfft/workspace.hpp>

#include "local/planner/layout.hpp"
#include "local/planner/resources.hpp"

namespace weft {

/// What the caller's options say about memory.
struct MemoryTerms {
  std::optional<Bytes> memory_budget{};
  bool arrays_allocated = false;
  std::optional<Bytes> host_budget{};
  Residence residence = Residence::device;
  std::optional<Mode> mode{};
  std::optional<Workspace> workspace{};
};

template <class AnyOptions>
MemoryTerms terms_of(const AnyOptions& options) {
  return {options.memory_budget, options.arrays_allocated, options.host_budget, options.residence,
          options.mode,          options.workspace};
}

/// A mode and a size of pieces in which a job might run. All ranks take the same candidate.
struct Candidate {
  Mode mode = Mode::fast;
  /// Pieces are this fraction of a rank's share. In fast mode, it is the scratch for long lines that shrinks.
  Index divisor = 1;
  bool shares_workspace = false;

  [[nodiscard]] Residence residence() const {
    return mode == Mode::streamed ? Residence::host : Residence::device;
  }
  [[nodiscard]] Bytes piece_bytes(Bytes share) const;
  /// With the scratch that suits it.
  [[nodiscard]] Limits adapt(Limits limits, Bytes share) const;
};

/// Exchanges go in at most this many rounds.
inline constexpr Index kMostRounds = 64;

/// The candidates that the terms allow, the fastest first. Throws UsageError for terms that make no sense.
std::vector<Candidate> candidates_for(const MemoryTerms& terms);

/// What a schedule asks of one rank.
struct Needs {
  MemoryUse memory{};
  /// The larger of the caller's arrays.
  Bytes share = 0;
  /// Of the plan's own buffers: the largest, and all that a caller's Workspace would have to hold.
  Bytes largest_buffer = 0;
  Bytes shared_workspace = 0;
};

Needs needs_of(const Signature& signature, const Resources& resources, const MemoryUse& memory);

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

  /// For a job that needs `use`. A stated budget cannot make memory that is not there.
  [[nodiscard]] Bytes device_bytes(const MemoryUse& use) const;
  [[nodiscard]] Bytes host_bytes(const MemoryUse& use) const;
  /// "needs 2 GiB on the device (...); the budget is 1 GiB", or nothing if all fits.
  [[nodiscard]] std::string shortage(const Needs& needs) const;
};

Budget budget_of(MemoryTerms terms, Bytes device_free, Bytes host_free, const Limits& limits);

/// A candidate, and how this rank fares with it.
struct Outcome {
  Candidate candidate{};
  Needs needs{};
  std::string shortage{};
};

/// Calls `plan` for one candidate after another, and stops at the first that fits on all ranks. If none does,
/// the outcome is that of the candidate that needs least. `on_all_ranks` tells whether a thing holds on all
/// of them.
Outcome plan_within(
    const Budget& budget, const std::vector<Candidate>& candidates,
    const std::function<Needs(const Candidate&)>& plan,
    const std::function<bool(bool)>& on_all_ranks = [](bool mine) { return mine; });

/// The memory of a plan's resources, with the caller's arrays.
MemoryUse memory_of(const Signature& signature, const Resources& resources, const Limits& limits);

/// "arrays 2 GiB, workspace 1 GiB, tables 4 KiB, reserve 32 MiB"
std::string describe(const MemoryUse& use);
/// "arrays 2 GiB, workspace 0 B, pinned buffers 64 MiB"
std::string describe_host(const MemoryUse& use);

}  // namespace weft
