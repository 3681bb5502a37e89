#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

// What WEFTFFT_LOG=debug shows: each rank's choices and calls, on stderr.
namespace weft {

bool is_logging();
/// Each line of the text gets the rank and the time.
void write_log(std::string_view text);

template <class... Arguments>
void log_debug(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  if (is_logging()) write_log(fmt::format(text, std::forward<Arguments>(arguments)...));
}

}  // namespace weft
