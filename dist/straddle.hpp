#pragma once

#include "device/box_piece.hpp"
#include "dist/schedule.hpp"
#include "transpose/communicator.hpp"

// Segments may rest in an array that goes on in a spill, so that one of them straddles the two.
namespace weft {

/// Collective. A message must lie in one buffer, so both its ends cut it where either has a seam.
void cut_messages_at_seams(const Communicator& world, Schedule& schedule);

/// Copies whole elements, each from and to the buffer that holds it.
void copy_between(Driver& driver, Stream stream, const Store& to, const Store& from, Bytes bytes,
                  Bytes element_bytes);

}  // namespace weft
