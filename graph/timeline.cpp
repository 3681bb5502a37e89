#include "graph/timeline.hpp"

#if WEFTFFT_WITH_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define WEFT_NVTX(call) call
#else
#define WEFT_NVTX(call) static_cast<void>(0)
#endif

namespace weft {

Timeline::Timeline(std::span<const Phase> phases, Stream stream,
                   std::span<const std::unique_ptr<Event>> marks)
    : phases_(phases), stream_(stream), marks_(marks) {
  enter();
}

Timeline::~Timeline() {
  if (current_ < phases_.size()) WEFT_NVTX(nvtxRangePop());
}

void Timeline::advance() {
  WEFT_NVTX(nvtxRangePop());
  ++current_;
  enter();
}

void Timeline::enter() {
  if (current_ < phases_.size()) WEFT_NVTX(nvtxRangePushA(phases_[current_].name.c_str()));
  if (!marks_.empty()) marks_[current_]->record(stream_);
}

}  // namespace weft
