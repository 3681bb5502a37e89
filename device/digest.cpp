#include "device/digest.hpp"

#include <fmt/format.h>

namespace weft {

std::string digest(std::span<const std::byte> bytes) {
  __extension__ using Wide = unsigned __int128;
  constexpr Wide kOffsetBasis = Wide{0x6c62272e07bb0142} << 64U | 0x62b821756295c58d;
  constexpr Wide kPrime = Wide{1} << 88U | 0x13b;
  Wide hash = kOffsetBasis;
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<unsigned>(byte)) * kPrime;
  return fmt::format("{:032x}", hash);
}

}  // namespace weft
