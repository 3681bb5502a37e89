#pragma once

#include "graph/graph.hpp"

namespace weft {

/// The part of a rank's box in a buffer that a task reads or writes.
struct Access {
  BufferId buffer;
  bool writes;
  /// Counts the arrays that the buffer has held. Passes in place leave it the same array.
  int array;
  /// Without an axis, it is all of the box.
  std::optional<int> axis{};
  Interval part{};
  /// The range of the buffer that it stays within, if that is known.
  std::optional<Interval> bytes{};
};

/// Whether the two must keep their order.
bool conflict(const Access& a, const Access& b);

/// Those of each task. The arrays are counted rightly only while the tasks are in their first order.
std::vector<std::vector<Access>> accesses_of(const Graph& graph, const std::vector<Task>& tasks);

}  // namespace weft
