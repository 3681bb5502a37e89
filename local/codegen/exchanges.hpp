#pragma once

#include <span>

#include "local/codegen/block.hpp"

namespace weft::codegen {

/// Work on points in registers, between two exchanges through shared memory.
struct Step {
  WorkItems items{};
  /// Where point r of a work item lies in shared memory, before the step and after it.
  std::function<Int(const Int& line, const Int& item, Index r)> slot{};
  /// In a cluster, point r lies with the block of rank r modulo its size, and not with the thread's own.
  bool spans_cluster = false;
  std::function<Points(const Int& line, const Int& item, const Points& points)> compute{};
};

/// Records the steps in turn. The first takes its points from `load`, and the last gives them to `store`.
void record_steps(const Block& block, const Block::Read& load, std::span<const Step> steps,
                  const Block::Write& store);

}  // namespace weft::codegen
