#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "io/pieces.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Ranks whose boxes lie side by side along the last axis, as pencils do. Alone, each would meet the file in
/// scraps of rows, which a parallel file system handles very badly. So in each round every member takes a
/// band of whole rows to or from the file, and they trade the parts. A rank with no such neighbour is a team
/// of one, whose bands are the pieces of its own box.
///
/// MPI-IO's own merging will not do: when a collective write fails in Open MPI 4.1, every rank is told that
/// it succeeded.
class RowTeam {
 public:
  /// Moves a band between the file and memory.
  using BandAccess = std::function<void(const Box&, std::span<std::byte>)>;

  /// Collective. All boxes have the same number of axes.
  RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes);

  [[nodiscard]] int size() const { return team_.size(); }
  /// Room for a band, and for this rank's parts of one round's bands.
  [[nodiscard]] Bytes buffer_bytes() const;
  /// What this rank moves to or from the file in a round, if anything.
  [[nodiscard]] std::optional<Box> band(Index round) const;

  /// Collective. All ranks agree after each step, so that a failure on one cannot leave the others waiting.
  void read(const BandAccess& read_band, const PieceSink& sink);
  void write(const PieceSource& source, const BandAccess& write_band);

 private:
  struct Segments;

  void with_band(Index round, const BandAccess& work);
  void with_parts(Index round, const PieceSource& work);
  /// What this rank holds of each member: of its box within this rank's band, or else of its band.
  [[nodiscard]] Segments segments(Index round, bool of_own_band) const;
  void trade(Index round, bool to_band);
  void copy_scraps(Index round, bool to_band);

  const Communicator& comm_;
  Communicator team_;
  std::vector<Box> boxes_;
  Box joined_;
  Bytes element_bytes_;
  Pieces bands_;
  /// The most that any team needs.
  Index rounds_;
  /// A band, or this rank's parts of a round's bands, one after the other.
  std::vector<std::byte> buffer_;
  /// A band sorted by member. A team of one needs none.
  std::vector<std::byte> spare_;
};

}  // namespace weft
