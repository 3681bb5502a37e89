#pragma once

#include <string>
#include <string_view>
#include <weftfft/types.hpp>

namespace weft {

/// The functions of wire_codec.cl, for elements of one type and mantissas of one width.
struct WireCodec {
  Element element = f32;
  int bits = 16;

  friend auto operator<=>(const WireCodec&, const WireCodec&) = default;

  /// What one of the functions is called in a kernel.
  [[nodiscard]] std::string name(std::string_view function) const;
  /// Goes before a kernel, and may stand in a program more than once.
  [[nodiscard]] std::string text() const;
};

}  // namespace weft
