#pragma once

#include <cstddef>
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
class RowTeam {
 public:
  /// Collective. All boxes have the same number of axes.
  RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes);

  [[nodiscard]] int size() const { return team_.size(); }
  [[nodiscard]] Index rounds() const;
  /// Room for a band, and for this rank's parts of one round's bands.
  [[nodiscard]] Bytes buffer_bytes() const;

  /// What this rank moves to or from the file in a round, if anything.
  [[nodiscard]] std::optional<Box> band(Index round) const;
  /// The pieces of this rank's box that lie in a round's bands. In a buffer they follow each other.
  [[nodiscard]] std::vector<Piece> parts(Index round) const;

  /// Collective within the team. These turn the buffer's content from one form into the other. `spare` is as
  /// large as the buffer, and a team of one needs none.
  void parts_to_band(Index round, std::span<std::byte> buffer, std::span<std::byte> spare) const;
  void band_to_parts(Index round, std::span<std::byte> buffer, std::span<std::byte> spare) const;

 private:
  struct Members {
    /// The lowest rank among them.
    int leader = 0;
    /// In the order of their ranks.
    std::vector<Box> boxes;
  };
  struct Segments;

  RowTeam(const Communicator& comm, const Members& members, Bytes element_bytes, Bytes piece_bytes);
  static Members find_members(const Communicator& comm, const Box& box, Index piece_elements);

  /// What this rank holds of each member: of its box within this rank's band, or else of its band.
  [[nodiscard]] Segments segments(Index round, bool of_own_band) const;
  template <class Copy>
  void for_each_scrap(Index round, Copy copy) const;
  void trade(const std::byte* from, const Segments& sent, std::byte* to, const Segments& received) const;

  Communicator team_;
  std::vector<Box> boxes_;
  Box joined_;
  Bytes element_bytes_;
  Pieces bands_;
};

}  // namespace weft
