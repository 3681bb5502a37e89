#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "io/pieces.hpp"
#include "transpose/communicator.hpp"

namespace weft {

struct Membership {
  /// The lowest rank of the team.
  int leader = 0;
  /// The members' boxes are alike on the axes before this one. A row is what they have at one position there.
  int axis = 0;
};

/// A rank's team, given the boxes of all. Neighbours along the last axis always join. Along an earlier axis,
/// as many join as it takes to reach runs of `run_elements` in the file. No team needs more room than a
/// piece.
Membership find_team(std::span<const Box> all, int rank, Index piece_elements, Index run_elements);

/// Ranks whose boxes lie side by side, as pencils and the slabs of a spectrum do. Alone, each would meet the
/// file in scraps of rows, which a parallel file system handles very badly. So in each round every member
/// takes a band of whole rows to or from the file, and they trade the parts. A rank with no such neighbour is
/// a team of one, whose bands are the pieces of its own box.
///
/// MPI-IO's own merging will not do: when a collective write fails in Open MPI 4.1, every rank is told that
/// it succeeded.
class RowTeam {
 public:
  /// Moves a band between the file and memory.
  using BandAccess = std::function<void(const Box&, std::span<std::byte>)>;

  /// Collective. All boxes have the same number of axes. `run_bytes` is the run in the file that is long
  /// enough.
  RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes,
          Bytes run_bytes = 0);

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
  Membership membership_;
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
