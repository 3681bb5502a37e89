#include "c/status.hpp"

#include <array>
#include <weftfft/types.hpp>

#include "core/failure.hpp"

namespace weft::c {
namespace {

// In the order of Failure::Kind.
constexpr std::array<weftfft_status, 6> kStatuses{WEFTFFT_USAGE_ERROR,  WEFTFFT_MEMORY_ERROR,
                                                  WEFTFFT_DEVICE_ERROR, WEFTFFT_COMMUNICATION_ERROR,
                                                  WEFTFFT_OTHER_ERROR,  WEFTFFT_OTHER_ERROR};

thread_local Failure last_failure;
thread_local const char* last_message = "";

}  // namespace

weftfft_status note_failure() noexcept {
  const std::exception_ptr exception = std::current_exception();
  const bool has_no_memory = failure_of([&] { last_failure = Failure::of(exception); }) != nullptr;
  last_message = has_no_memory ? kNoHostMemory : last_failure.message.c_str();
  return has_no_memory ? WEFTFFT_MEMORY_ERROR : kStatuses[static_cast<std::size_t>(last_failure.kind)];
}

}  // namespace weft::c

const char* weftfft_last_error() { return weft::c::last_message; }

const char* weftfft_version() { return weft::version(); }
