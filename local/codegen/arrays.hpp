#pragma once

#include "local/codegen/block.hpp"

namespace weft::codegen {

/// Maps a line of the tile to a line of the pass, counted from the launch's first.
using LineMap = std::function<Int(const Int& line)>;

/// The pass's own load and store: strides, segments, the sign and the scale all happen here.
Source array_source(Frame& frame, const LineMap& line_in_launch);
Sink array_sink(Frame& frame, const LineMap& line_in_launch);

/// Has the cache fetch what a later block will load, as far ahead as the kernel's hints say.
void prefetch_ahead(const Block& block);

}  // namespace weft::codegen
