#pragma once

#include <optional>
#include <weftfft/plan.hpp>

#include "cli/requests.hpp"
#include "dist/budgets.hpp"
#include "dist/request.hpp"
#include "nufft/design.hpp"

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
  /// For the dry run of a non-uniform transform whose grid's transform this is: its design and all its
  /// points.
  std::optional<std::pair<nufft::Design, Index>> nonuniform{};
};

/// What a command takes on a rank's host beside its plan and arrays, to move the values in pieces.
struct Buffers {
  Bytes piece = 0;
  Bytes total = 0;
};

/// The largest that fit into `room`, or else the smallest.
Buffers buffers_within(Bytes room, const Work& work, int ranks);

/// What the flags fix. Throws MemoryError if the host budget cannot hold the smallest buffers.
Options options_for(const Work& work, const MachineFlags& machine, const Budgets& budgets, int ranks);

/// Leaves to the chooser what only a command can leave to it: two arrays or one, on the device or the host.
Request with_free_arrays(Request request, const Work& work);

}  // namespace weft::cli
