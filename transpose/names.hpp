#pragma once

#include <string>
#include <string_view>
#include <weftfft/plan.hpp>

#include "core/text.hpp"

namespace weft {

inline Names names_of(Transport) { return {"transport", {"peer", "nccl", "mpi-device", "mpi"}}; }

/// "2x3"
std::string format_grid(Grid grid);
Grid parse_grid(std::string_view text);

}  // namespace weft
