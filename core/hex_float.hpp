#pragma once

#include <string>

namespace weft {

/// A finite number as an exact literal of C, such as -0x1.8p+1. The text is the same in every locale, whereas
/// fmt 9 prints `{:a}` with the locale's decimal mark.
std::string hex_float(double value);

}  // namespace weft
