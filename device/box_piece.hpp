#pragma once

#include <array>
#include <functional>
#include <limits>

#include "core/interval.hpp"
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

  [[nodiscard]] Shape element_strides() const;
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

/// Runs of bytes at even steps in a buffer.
struct Runs {
  Bytes offset = 0;
  Bytes bytes = 0;
  Index count = 1;
  Bytes pitch = bytes;

  [[nodiscard]] Bytes total() const { return count * bytes; }
  /// Some bytes of each of some of the runs.
  [[nodiscard]] Runs part(Interval runs, Interval within) const {
    return {offset + runs.first * pitch + within.first, within.count, runs.count, pitch};
  }
  friend Runs operator+(Runs runs, Bytes distance) {
    runs.offset += distance;
    return runs;
  }
};

/// Cuts runs of whole elements into parts that each lie in one of a store's two buffers. `visit` gets a
/// part's address, which of the runs it has, and which bytes of each.
void for_each_part(const Store& store, const Runs& runs, Bytes element_bytes,
                   const std::function<void(Address, Interval runs, Interval within)>& visit);

using RowsVisitor = std::function<void(std::byte* host, Bytes place, const Rows& rows)>;

/// Cuts a piece whose `from` lies in host memory into rows. `place` is where they lie at the other end.
void for_each_rows(const Store& host, const BoxPiece& piece, Bytes element_bytes, const RowsVisitor& visit);

}  // namespace weft
