#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/builder.hpp"
#include "graph/cuts.hpp"

namespace weft {

/// Adds the passes of a lean or streamed call. A pass that cannot work in the target array takes the box
/// through the workspace in pieces: gather a piece, run passes on it, and scatter it. No piece overwrites
/// what a later one gathers. After the first pass the data always rests in the target array, and what does
/// not fit there in the call's overflow buffer.
class PiecewisePlanner {
 public:
  /// Pieces have about `piece_bytes`, unless a single line is larger. No element on the way is wider than
  /// `widest`.
  PiecewisePlanner(GraphBuilder& builder, Bytes piece_bytes, Element widest);

  [[nodiscard]] BufferId buffer_id() const { return buffer_id_; }
  /// Notes that the data now reaches this many bytes from the start of the target array.
  void rest(Bytes end);
  /// After the last task. An overflow buffer that is larger than a piece goes to the host.
  void place_overflow();

  /// The passes have dense addressing.
  void transform(std::span<const Pass> passes);
  /// Moves a dense array up by some bytes.
  void shift(const Form& form, Bytes distance);
  /// Changes the order of a box's rows. A row is all that lies after `axis`, and each holder has whole rows.
  void reorder(const Box& box, Element element, int axis, const std::vector<Holder>& from,
               const std::vector<Holder>& to);

 private:
  /// What happens to each piece in the workspace.
  struct Work {
    /// "axis 2: r2c ...; then axis 1: c2c ..."
    std::string purpose{};
    /// Gathered and scattered in all.
    Bytes bytes = 0;
    /// What a piece takes of each workspace.
    std::array<Bytes, 2> buffers{};
    /// Positions in the resources, planned for the largest piece.
    std::vector<std::size_t> passes{};
    BufferId result = BufferId::workspace;
  };

  /// What all pieces of one shape share.
  struct Pattern {
    Shape shape;
    /// Positions among the graph's copies.
    std::size_t gather;
    std::size_t scatter;
    std::vector<std::size_t> passes;
  };

  /// How pieces lie in an array and in the workspace.
  struct Side {
    Element element;
    /// The bytes by which a piece moves in the array, for each index along each axis.
    Shape steps;
    /// From the array to the workspace.
    std::function<std::vector<BoxPiece>(const Box& piece)> copies;
  };

  [[nodiscard]] bool is_streamed() const { return signature_.residence == Residence::host; }
  [[nodiscard]] Index pieces_for(Bytes bytes) const;
  [[nodiscard]] std::vector<PlacedPass> whole_passes(std::span<const Pass> passes) const;
  [[nodiscard]] std::vector<int> axes_to_cut(std::span<const Pass> passes) const;
  [[nodiscard]] bool fits_a_piece(std::span<const Pass> passes) const;
  [[nodiscard]] Cuts cuts_for(std::span<const Pass> passes) const;
  [[nodiscard]] std::size_t passes_on_one_piece(std::span<const Pass> passes) const;
  [[nodiscard]] Side side_of(const Form& form, const std::vector<int>& cut_axes, const Shape& largest) const;

  void in_pieces(std::span<const Pass> passes);
  void in_strips(const Pass& pass);
  Work work_of(std::span<const Pass> passes, const std::vector<int>& cut_axes, const Shape& largest);
  Pattern pattern_for(const Box& piece, const Work& work, const Side& from, const Side& to);
  void add(const Work& work, const Box& box, const Cuts& cuts, bool descending, const Side& from,
           const Side& to);

  GraphBuilder& builder_;
  Resources& resources_;
  const Signature& signature_;
  const Limits& limits_;
  Bytes piece_bytes_;
  Overflow& overflow_;
  BufferId buffer_id_;
};

}  // namespace weft
