#pragma once

#include <functional>

#include "local/codegen/butterfly.hpp"
#include "local/codegen/frame.hpp"

namespace weft::codegen {

/// Lines as functions: element `index` of `line`. Kernels are built by wrapping these in each other.
using Source = std::function<Complex(const Int& line, const Int& index)>;
using Sink = std::function<void(const Int& line, const Int& index, const Complex& value)>;

/// A work item that comes `count` times on each line of the tile.
struct WorkItems {
  Index count = 1;
  /// How many adjacent threads take adjacent lines.
  Index lanes = 1;
  /// The points that one work item handles.
  Index points = 1;
};

/// Shares work on a tile out among the threads of a block.
class Block {
 public:
  using Work = std::function<void(const Int& line, const Int& item)>;
  using Read = std::function<Points(const Int& line, const Int& item)>;
  using Write = std::function<void(const Int& line, const Int& item, const Points& points)>;

  enum class Reach { block, cluster };

  /// One round of a thread's work.
  struct Assignment {
    Int line;
    Int item;
    Bool is_real;
  };

  explicit Block(Frame& kernel_frame);

  Frame& frame;

  /// The number within the launch of one of the tile's lines. Those past the end repeat the last, so that it
  /// is safe to load from them.
  [[nodiscard]] Int number_of(const Int& line) const;

  /// Records what before_next_barrier() has left. A barrier does so too.
  void after_first_loads() const;
  void barrier(Reach reach = Reach::block) const;
  /// For work that should start once the first loads are on their way.
  void before_next_barrier(std::function<void()> work) const { before_barrier_ = std::move(work); }
  void run(const WorkItems& items, const Work& work) const;
  /// Starts many reads before the first write, so that they wait for global memory together.
  void run_ahead(const WorkItems& items, const Read& read, const Write& write) const;
  /// All of a thread's rounds.
  [[nodiscard]] std::vector<Assignment> assignments(const WorkItems& items) const;
  /// Records `write` for those of them that are real, with the points that each holds.
  static void write_all(const std::vector<Assignment>& all, const std::vector<Points>& held,
                        const Write& write);
  /// Does all of a thread's reads before its first write. With a barrier between them, the two may share
  /// memory. `read` may be empty.
  void read_then_write(const WorkItems& items, const Read& read, const Write& write, bool with_barrier) const;

 private:
  [[nodiscard]] Index rounds(const WorkItems& items) const;
  [[nodiscard]] bool unrolls(const WorkItems& items) const;
  [[nodiscard]] Assignment assignment(const WorkItems& items, const Int& round) const;

  Int first_;
  /// The last of the tile's lines that exists.
  Int last_;
  mutable std::function<void()> before_barrier_;
};

}  // namespace weft::codegen
