#pragma once

#include <functional>
#include <optional>
#include <weftfft/plan.hpp>

#include "cli/budgets.hpp"
#include "cli/requests.hpp"

// How a command keeps to its budgets. A real job and a dry run both go by this, and so come to the same.
namespace weft::cli {

/// What takes host memory when the values come from a file and go to one.
struct FileWork {
  /// As OpenArray has it.
  std::optional<Bytes> chunk_bytes{};
  bool has_preview = false;
};

struct Work {
  /// Checked.
  Transform transform{};
  /// By default, the first that fits.
  std::optional<Placement> placement{};
  /// Nothing for a benchmark, which makes its own values.
  std::optional<FileWork> files{};
};

/// What a command takes on a rank's host beside its plan and arrays, to move the values in pieces.
struct Buffers {
  Bytes piece = 0;
  Bytes total = 0;
};

/// The largest that fit into `room`, or else the smallest.
Buffers buffers_within(Bytes room, const Work& work, int ranks);

/// The options that the flags allow, the fastest first: two arrays, one, one in rounds, and one on the host.
/// Throws MemoryError if the host budget cannot hold the smallest buffers.
std::vector<Options> candidate_options(const Work& work, const MachineFlags& machine, const Budgets& budgets,
                                       int ranks);

/// The first of the candidates for which `attempt` throws no MemoryError. If there is none, it throws one
/// that tells what is lacking on the device, and what for streaming.
Options first_that_fits(const std::vector<Options>& candidates,
                        const std::function<void(const Options&)>& attempt);

}  // namespace weft::cli
