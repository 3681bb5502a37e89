#pragma once

#include <string>

namespace weft {

/// A named range of this thread's work, for Nsight Systems to show. Without NVTX's header, both do nothing.
void begin_profiler_range(const std::string& name);
void end_profiler_range();

}  // namespace weft
