#include "core/hex_float.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"

namespace weft {

std::string hex_float(double value) {
  std::array<char, 32> digits{};
  const auto [end, problem] =
      std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(value), std::chars_format::hex);
  if (problem != std::errc() || !std::isfinite(value)) fail<Error>("C has no literal for {}.", value);
  return (std::signbit(value) ? "-0x" : "0x") + std::string(digits.data(), end);
}

}  // namespace weft
