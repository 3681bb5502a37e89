#pragma once

#include <memory>
#include <vector>

#include "graph/graph.hpp"

namespace weft {

/// Follows a call through its phases. Each is an NVTX range for profilers, and may be timed on the device.
class Timeline {
 public:
  /// `marks` is empty, or has a timing event for the start and for the end of each phase.
  Timeline(std::span<const Phase> phases, Stream stream, std::span<const std::unique_ptr<Event>> marks);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  /// Ends the present phase, and starts the next.
  void advance();

 private:
  void enter();

  std::span<const Phase> phases_;
  Stream stream_;
  std::span<const std::unique_ptr<Event>> marks_;
  std::size_t current_ = 0;
};

}  // namespace weft
