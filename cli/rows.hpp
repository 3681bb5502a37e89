#pragma once

#include <string>
#include <string_view>

// What the commands' printed results have in common.
namespace weft::cli {

/// One line, with its label in a column of its own.
std::string row(std::string_view label, std::string_view text);
/// "1.77 ms"
std::string format_seconds(double seconds);

}  // namespace weft::cli
