#pragma once

#include "local/codegen/arrays.hpp"
#include "local/codegen/stages.hpp"

namespace weft::codegen {

/// The parameters that a kernel needs for the response, each after a comma.
std::string response_parameters(const Response& response, const Code& code);

/// Multiplies point k of a line's spectrum by the pass's response.
Multiplier response_of(Frame& frame, const LineMap& line_in_launch);

/// The pass's store, with the response before it if the pass has one and is no fused filter.
Sink multiplied(Frame& frame, const LineMap& line_in_launch, const Sink& store);

}  // namespace weft::codegen
