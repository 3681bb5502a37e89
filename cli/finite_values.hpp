#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <weftfft/types.hpp>

#include "transpose/communicator.hpp"

namespace weft::cli {

struct NonFiniteValue {
  /// In the global array.
  Shape position{};
  bool is_nan = false;
};

/// Measures an array as its pieces pass by, and notices NaN and infinity in the same pass.
class NormMeter {
 public:
  /// Takes the values of a box. If one is not finite, it returns the first such.
  [[nodiscard]] std::optional<NonFiniteValue> add(const Box& box, Element element,
                                                  std::span<const std::byte> values);
  /// Collective. The root mean square of an array that has `size` elements on all ranks together.
  [[nodiscard]] double rms(const Communicator& comm, Index size) const;

 private:
  /// The square of any double is within a long double's range.
  long double squares_ = 0;
};

}  // namespace weft::cli
