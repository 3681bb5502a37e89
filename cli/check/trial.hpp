#pragma once

#include <optional>
#include <weftfft/plan.hpp>

#include "cli/check/findings.hpp"
#include "transpose/communicator.hpp"

// The two trials of a transport, through the public Plan and Redistribute. Both are collective over the whole
// job, and throw on all its ranks. A fault fails every plan of a communicator, so each plan gets its own.
namespace weft::cli {

class WrongValues : public Error {
 public:
  using Error::Error;
};

struct TrialSetup {
  const Communicator& job;
  /// The ranks that make a plan together. All groups of the job work at once.
  const Communicator& group;
  const Device& device;
  /// Nothing for the default.
  std::optional<Transport> transport;
  /// Each trial has values of its own, or a lost block could be hidden by what an earlier one left in memory.
  Index seed;
};

/// A transform in which every rank has data in every pass.
struct TrialProblem {
  Transform transform{};
  Grid grid{};
};

/// Slabs in a small job, where every pair of ranks then exchanges data. Pencils in a large one.
TrialProblem trial_problem(int ranks);

/// Checks a transform against its known spectrum, and its inverse. Returns the largest error.
double check_transform(const TrialSetup& setup);

/// Times all-to-all exchanges of arrays of up to `bytes`, and checks what arrives. Some group must have
/// several ranks.
LinkSpeed measure_link(const TrialSetup& setup, Bytes bytes);

}  // namespace weft::cli
