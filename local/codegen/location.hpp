#pragma once

#include "local/codegen/frame.hpp"

// Where the elements of a pass's lines lie in memory.
namespace weft::codegen {

struct SegmentExtent {
  Int number = 0;
  Int start = 0;
  Int size = 0;
};

/// The part that holds an index.
SegmentExtent segment_at(const Partition& partition, const Int& index);

/// In elements, or in slots if the end has a wire format.
struct Location {
  Int segment;
  /// From the buffer's start, or from the segment's if they are scattered.
  Int index;
  /// With a wire format, the same for the exponent of the element's group.
  Int exponent;
};

Location locate(Frame& frame, const LineAccess& access, const Int& line_in_launch, const Int& index);

/// Within the pass's box, for a pass that knows its coordinates.
std::vector<Int> position_of(const Frame& frame, const Int& line_in_launch, const Int& index);

/// These give a pointer to bytes, from which `index` counts: the buffer, its overflow buffer, or the segment.
std::string source_base(const Frame& frame, const Int& index);
std::string target_base(const Frame& frame, const Int& segment, const Int& index);

}  // namespace weft::codegen
