#pragma once

#include "device/box_piece.hpp"
#include "graph/graph.hpp"
#include "transpose/communicator.hpp"

// Segments may rest in an array that goes on in an overflow buffer, so that one of them lies in both.
namespace weft {

/// Collective. A message must lie in one buffer, so both its ends cut it where either has a split offset.
void cut_messages_at_splits(const Communicator& world, Graph& graph);

/// Copies whole elements, each from and to the buffer that holds it.
void copy_between(Driver& driver, Stream stream, const Store& to, const Runs& to_runs, const Store& from,
                  const Runs& from_runs, Bytes element_bytes);

}  // namespace weft
