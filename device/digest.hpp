#pragma once

#include <fmt/format.h>

#include <span>
#include <string>

namespace weft {

__extension__ using Wide = unsigned __int128;

/// FNV-1a, which is the same on every machine. It guards against accidents only.
inline Wide wide_hash(std::span<const std::byte> bytes) {
  constexpr Wide kPrime = Wide{1} << 88U | 0x13b;
  Wide hash = Wide{0x6c62272e07bb0142} << 64U | 0x62b821756295c58d;
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<unsigned>(byte)) * kPrime;
  return hash;
}

/// The same in 32 hex digits.
inline std::string digest(std::span<const std::byte> bytes) {
  return fmt::format("{:032x}", wide_hash(bytes));
}
inline std::string digest(std::string_view text) { return digest(std::as_bytes(std::span(text))); }

}  // namespace weft
