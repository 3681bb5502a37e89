#pragma once

#include <string>

#include "io/hdf5.hpp"
#include "io/numbers.hpp"
#include "io/packing.hpp"
#include "io/pieces.hpp"

// Moves each rank's box between a dataset and memory, in rounds. After each step of a round the ranks agree,
// so that a failure on one cannot leave the others waiting.
//
// The ranks merge their accesses themselves, in a RowTeam, and then go to the file one by one. MPI-IO's own
// merging will not do: when a collective write fails in Open MPI 4.1, every rank is told that it succeeded.
namespace weft {

struct Transfer {
  /// What messages call the dataset.
  std::string name{};
  /// Where the file has real numbers and `element` is complex, imaginary parts are added or dropped.
  NumberType stored{};
  Box box{};
  Element element = f32;
  Bytes piece_bytes = kPieceBytes;
  /// For reading.
  Packing packing{};
  /// HDF5 leaves the buffer as it is for a hole that has no fill value, so it must be cleared first.
  bool may_have_holes = false;
};

/// Collective.
void read_box(const Communicator& comm, const hdf5::Handle& dataset, const Transfer& transfer,
              const PieceSink& sink);
void write_box(const Communicator& comm, const hdf5::Handle& dataset, const Transfer& transfer,
               const PieceSource& source);

}  // namespace weft
