#pragma once

#include <array>
#include <functional>
#include <limits>

#include "core/transform.hpp"
#include "device/driver.hpp"

// Copies of boxes, as geometry.
namespace weft {

/// An array that holds `box`, at some bytes from the start of a buffer.
struct Holder {
  Box box{};
  Bytes offset = 0;
  /// In elements. None mean dense and row-major.
  Shape strides{};
};

/// What two holders have in common goes from the one to the other.
struct BoxPiece {
  Holder from;
  Holder to;

  [[nodiscard]] BoxPiece flipped() const { return {to, from}; }
};

/// A piece as nested loops, the fastest first. Places and strides are in bytes.
struct Loops {
  struct Axis {
    Index extent;
    Bytes from;
    Bytes to;
  };

  Index count = 0;
  Index axis_count = 0;
  Bytes from = 0;
  Bytes to = 0;
  std::array<Axis, kMaxAxes> axes{};
};

Loops loops_of(const BoxPiece& piece, Bytes element_bytes);

/// A buffer that goes on in a second one: an element that does not end within `room` lies at `overflow` plus
/// its distance from there.
struct Store {
  Store(Address first, Bytes bytes = std::numeric_limits<Bytes>::max() / 2, Address rest = {})
      : start(first), room(bytes), overflow(rest) {}

  friend Store operator+(const Store& store, Bytes bytes) {
    return {store.start + bytes, store.room - bytes, store.overflow};
  }

  [[nodiscard]] Address in_overflow(Bytes offset) const { return overflow + (offset - room); }
  /// Bytes that do not all end within the room count as lying in the overflow buffer.
  [[nodiscard]] Address place_of(Bytes offset, Bytes bytes) const {
    return offset + bytes <= room ? start + offset : in_overflow(offset);
  }

  Address start;
  Bytes room;
  Address overflow;
};

using RowsVisitor = std::function<void(std::byte* host, Bytes place, const Rows& rows)>;

/// Cuts a piece whose `from` lies in host memory into rows. `place` is where they lie at the other end.
void for_each_rows(const Store& host, const BoxPiece& piece, Bytes element_bytes, const RowsVisitor& visit);

}  // namespace weft
