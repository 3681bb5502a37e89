#pragma once

#include "local/codegen/arrays.hpp"
#include "local/codegen/location.hpp"

// The ends of a pass whose elements are in the format of core/wire_format.hpp.
namespace weft::codegen {

Complex load_packed(Frame& frame, const Location& location);

/// Scales and stores the tile's results, which wait in shared memory. The groups run along the lines.
void store_packed_tile(const Block& block, const LineMap& line_in_launch, const Source& results);
/// The same for one group of a line, by one thread.
void store_packed_group(Frame& frame, const LineMap& line_in_launch, const Source& results, const Int& line,
                        const Int& group);

}  // namespace weft::codegen
