#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <weftfft/reconstruct.hpp>

// From attenuation per pixel to the numbers that are stored.
namespace weft::tomo {

/// Takes whole rows.
using BoxSink = std::function<void(const Box& box, std::span<const float> values)>;

struct Coding {
  /// The part of the volume that is kept. The sink's boxes count from its corner.
  Box kept{};
  double factor = 1;
  /// The values of 0 and 65535, if the numbers are to be those between.
  std::optional<ValueRange> range{};
  bool finds_range = false;
};

/// What has passed by.
struct ValueTally {
  /// If it is to be found.
  ValueRange range{INFINITY, -INFINITY};
  Index clipped = 0;

  void add(const ValueTally& other);
};

/// Values that are changed go in pieces of this size, on so many threads. Each thread holds a piece as it was
/// read, as it is changed, and in 16 bits.
inline constexpr Index kEncodedValues = Index{1} << 18;
inline constexpr Index kEncodingThreads = 8;
inline constexpr Bytes kEncodingBytes = kEncodingThreads * kEncodedValues * (4 + 4 + 2);

/// Hands the sink the box's values in pieces, from several threads at once.
ValueTally encode(const Box& box, std::span<const float> values, const Coding& coding, const BoxSink& sink);

}  // namespace weft::tomo
