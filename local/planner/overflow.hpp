#pragma once

#include <weftfft/types.hpp>

#include "core/arithmetic.hpp"

namespace weft {

/// In one direction, the data that the target array cannot hold. It lies after what that direction uses of
/// the first workspace, or else in a buffer on the host.
struct Overflow {
  /// Of the target array.
  Bytes room = 0;
  /// Past the room.
  Bytes bytes = 0;
  /// The bytes within the room of an element that straddles its end, and so lies whole in the overflow
  /// buffer.
  Bytes head = 0;
  bool is_on_host = false;
  /// The bytes of its buffer that are in other use.
  Bytes after = 0;

  /// The place in its buffer that matches the end of the room. Elements are aligned as in the array.
  [[nodiscard]] Bytes start() const {
    constexpr Bytes kWidestAccess = 16;
    const Bytes phase = room % kWidestAccess;
    return round_up(after + head + kWidestAccess - phase, kWidestAccess) - kWidestAccess + phase;
  }
  [[nodiscard]] Bytes end() const { return bytes > 0 ? start() + bytes : 0; }

  /// Puts it after `workspace` bytes, if it then ends within `most`.
  void settle(Bytes workspace, Bytes most) {
    after = workspace;
    is_on_host = end() > most;
    if (is_on_host) after = 0;
  }
};

}  // namespace weft
