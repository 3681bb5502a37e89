#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "device/box_copy.hpp"
#include "device/box_piece.hpp"
#include "local/formula/end_formulas.hpp"
#include "local/planner/layout.hpp"
#include "local/planner/resources.hpp"
#include "transpose/exchange.hpp"

namespace weft {

/// Copies boxes, by a kernel, by DMA or on the host, as the task's lane says.
struct Copy {
  /// A position in Graph::copies.
  std::size_t boxes = 0;
};

/// Runs the pointwise kernel of the resources.
struct Evaluate {};

/// Spreads values at points into a grid, or interpolates them from it. The call brings these kernels, since
/// the points change.
struct GriddingKernels {};

/// Starts one chunk of every segment: as a message, as a copy, or by telling a peer that it has been stored.
struct Send {
  std::size_t exchange = 0;
  int chunk = 0;
  /// For a first chunk: no task uses the receive buffer any more, so the later chunks may arrive from now on.
  bool frees_all = false;
};

/// Later tasks find this chunk of every segment in the receive buffer, and may overwrite what was sent.
struct Receive {
  std::size_t exchange = 0;
  int chunk = 0;
};

/// Tells the peers that the receive buffers of this call's first `through` exchanges are free.
struct ClearToSend {
  int through = 0;
};

/// Waits until the peers in an exchange have said so.
struct AwaitClearToSend {
  std::size_t exchange = 0;
};

/// Where a task runs. The tasks of a lane run in order, and the compute lane is the caller's stream.
enum class Lane { compute, upload, download, host };

struct Place {
  BufferId buffer = BufferId::source;
  Bytes offset = 0;
};

struct Task {
  std::variant<Launch, Copy, Evaluate, GriddingKernels, Send, Receive, ClearToSend, AwaitClearToSend> action;
  /// What the task reads and what it writes.
  Place from{};
  Place to{};
  Lane lane = Lane::compute;
  /// An earlier task of another lane, which must be over first. With host arrays, so must all earlier phases.
  std::optional<std::size_t> after{};
  std::size_t phase = 0;
};

/// Tasks that are reported and timed as one: a pass, a copy or an exchange. Where phases overlap, an
/// exchange's time is what the passes wait for it.
struct Phase {
  std::string name;
  /// Loaded and stored by a pass or a copy; sent to other ranks by an exchange.
  Bytes bytes = 0;
  bool is_exchange = false;
  double seconds = 0;
  /// Of the mantissas that an exchange sends, or 0 for exact values.
  int wire_bits = 0;
};

/// What one of a plan's calls does.
struct CallGraph {
  /// As the caller knows the call: "forward".
  std::string_view name{};
  std::vector<Task> tasks{};
  std::vector<Phase> phases{};
  /// In a call with several fields, so many of a field's first tasks come before so many of the last tasks of
  /// the field before. The link then stays busy between them.
  std::size_t early_tasks = 0;
  std::size_t late_tasks = 0;

  /// The tasks as stretches that each belong to one phase.
  [[nodiscard]] std::vector<std::span<const Task>> stretches() const;
};

/// Copies between an array and the segments that an exchange sends or receives.
struct SegmentCopies {
  std::size_t exchange = 0;
  bool are_sent = false;
  /// The array has one holder for all segments, or one for each.
  std::vector<Holder> holders{};
};

struct BoxCopies {
  CopyKind kind{};
  /// Segments stand for their pieces, since a large job has millions of them, and a dry run only counts them.
  std::variant<std::vector<BoxPiece>, SegmentCopies> what{};
};

/// All that one rank does and needs for one of the public classes, as data.
struct Graph {
  /// "512x512x512 r2c f32 transform"
  std::string title{};
  Mode mode = Mode::fast;
  Signature signature{};
  Box input_box{};
  /// For a filter, this rank's part of the spectrum.
  Box output_box{};
  /// For each direction.
  std::array<CallGraph, 2> calls{};
  Resources resources{};
  std::vector<BoxCopies> copies{};
  std::vector<Exchange> exchanges{};
  /// The next call's exchanges whose receive buffers are free as soon as a call ends.
  int cleared_at_end = 0;
  MemoryUse memory{};
  /// Null unless a transform has formulas.
  std::shared_ptr<const EndFormulas> formulas{};

  [[nodiscard]] const CallGraph& call(Direction direction) const { return calls.at(index_of(direction)); }
  [[nodiscard]] std::size_t piece_count(const BoxCopies& boxes) const;
  [[nodiscard]] std::vector<BoxPiece> pieces_of(const BoxCopies& boxes) const;
  /// If the copies store an exchange's segments into peers, that exchange. Its transport has their places.
  [[nodiscard]] std::optional<std::size_t> stored_by(const BoxCopies& boxes) const;
  /// Whether the task reads or writes the buffer.
  [[nodiscard]] bool touches(const Task& task, BufferId buffer) const;
};

/// An exchange of a call, with its send buffer and its receive buffer.
struct PlacedExchange {
  std::size_t exchange;
  BufferId send;
  BufferId receive;
};

std::vector<PlacedExchange> exchanges_of(const CallGraph& call);

/// The exchanges whose segments a pass stores into peers. The pass reads their places from a table.
std::set<std::size_t> stored_by_passes(const Graph& graph);

/// The phases and the memory, for people to read. The lines of `setting` come after the title.
std::string describe(const Graph& graph, std::string_view setting = {});

}  // namespace weft
