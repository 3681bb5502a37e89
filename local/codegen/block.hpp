#pragma once

#include <functional>

#include "local/codegen/butterfly.hpp"
#include "local/codegen/frame.hpp"

namespace weft::codegen {

/// Lines as functions: element `index` of `line`. Kernels are built by wrapping these in each other.
using Source = std::function<Complex(const Int& line, const Int& index)>;
using Sink = std::function<void(const Int& line, const Int& index, const Complex& value)>;

/// A job that comes `count` times on each line of the tile.
struct Jobs {
  Index count = 1;
  /// How many adjacent threads take adjacent lines.
  Index lanes = 1;
  /// The points that one job handles.
  Index points = 1;
};

/// Shares work on a tile out among the threads of a block.
class Block {
 public:
  using Work = std::function<void(const Int& line, const Int& job)>;
  using Read = std::function<Points(const Int& line, const Int& job)>;
  using Write = std::function<void(const Int& line, const Int& job, const Points& points)>;

  explicit Block(Frame& frame);

  [[nodiscard]] Frame& frame() const { return frame_; }
  /// The number within the launch of one of the tile's lines. Those past the end repeat the last, so that it
  /// is safe to load from them.
  [[nodiscard]] Int number_of(const Int& line) const;

  /// It first records what before_next_barrier() has left.
  void barrier() const;
  /// For work that should start once the first loads are on their way.
  void before_next_barrier(std::function<void()> work) const { before_barrier_ = std::move(work); }
  void run(const Jobs& jobs, const Work& work) const;
  /// Starts many reads before the first write, so that they wait for global memory together.
  void run_ahead(const Jobs& jobs, const Read& read, const Write& write) const;
  /// Ends all the block's reads before its first write, so that the two may share memory.
  void run_across_barrier(const Jobs& jobs, const Read& read, const Write& write) const;

 private:
  struct Turn {
    Int line;
    Int job;
    Bool is_real;
  };

  [[nodiscard]] Index rounds(const Jobs& jobs) const;
  [[nodiscard]] bool unrolls(const Jobs& jobs) const;
  [[nodiscard]] Turn turn(const Jobs& jobs, const Int& round) const;
  [[nodiscard]] std::vector<Turn> turns(const Jobs& jobs) const;
  static void for_real_turns(const std::vector<Turn>& turns, const std::function<void(std::size_t)>& body);
  void read_then_write(const Jobs& jobs, const Read& read, const Write& write, bool with_barrier) const;

  Frame& frame_;
  Int first_;
  /// The last of the tile's lines that exists.
  Int last_;
  mutable std::function<void()> before_barrier_;
};

}  // namespace weft::codegen
