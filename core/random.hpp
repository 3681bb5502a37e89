#pragma once

#include <cstdint>

namespace weft {

/// Word `position` of the SplitMix64 sequence that `seed` picks. It is the same on every machine, and any
/// thread can start anywhere.
constexpr std::uint64_t random_word(std::uint64_t seed, std::uint64_t position) {
  const auto mix = [](std::uint64_t word) {
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31U);
  };
  return mix(mix(seed) + (position + 1) * 0x9e3779b97f4a7c15U);
}

/// In +-0.5, with so many bits.
inline double random_uniform(std::uint64_t seed, std::uint64_t position, unsigned bits = 53) {
  return static_cast<double>(random_word(seed, position) >> (64 - bits)) / static_cast<double>(1ULL << bits) -
         0.5;
}

}  // namespace weft
