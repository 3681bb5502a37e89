#pragma once

#include "device/box_piece.hpp"
#include "transpose/exchange.hpp"

// Segments may rest in an array that goes on in a spill. A message must lie in one buffer, so the head of one
// that straddles the two is copied to just before the spill's start, or back from there.
namespace weft {

/// Among one chunk's messages, for an array of `room` bytes. It is empty if none straddles.
ByteRange straddling_head(const Exchange& exchange, const std::vector<Segment>& segments, int chunk,
                          Bytes room);

/// The longest over all chunks, as if each segment were a message. Ranks with boxes of one shape then need
/// the same, which the dry run relies on.
Bytes longest_head(const Exchange& exchange, const std::vector<Segment>& segments, Bytes room);

/// Copies whole elements, each from and to the buffer that holds it.
void copy_between(Driver& driver, Stream stream, const Store& to, const Store& from, Bytes bytes,
                  Bytes element_bytes);

}  // namespace weft
