#include "device/profiler.hpp"

#if WEFTFFT_WITH_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void weft::begin_profiler_range(const std::string& name) { nvtxRangePushA(name.c_str()); }
void weft::end_profiler_range() { nvtxRangePop(); }
#else
void weft::begin_profiler_range(const std::string& /*name*/) {}
void weft::end_profiler_range() {}
#endif
