#pragma once

#include <functional>
#include <span>
#include <vector>

#include "local/piecewise/cuts.hpp"
#include "local/planner/layout.hpp"
#include "local/planner/resources.hpp"

namespace weft {

/// Plans one direction of a lean or streamed call. After the first step the data always rests in the target
/// array, and what does not fit there in the direction's overflow buffer. Each function returns the steps
/// that it adds.
class PiecewisePlanner {
 public:
  /// Pieces have about `piece_bytes`, unless a single line is larger.
  PiecewisePlanner(Resources& resources, const Signature& signature, Direction direction,
                   const Limits& limits, Bytes piece_bytes);

  [[nodiscard]] BufferId buffer_id() const { return buffer_id_; }
  /// Notes that the data now reaches this many bytes from the start of the target array.
  void rest(Bytes end);
  /// After the last step. An overflow buffer that is larger than a piece goes to the host.
  void place_overflow();

  /// The passes have dense addressing.
  std::vector<LocalStep> transform(std::span<const Pass> passes);
  /// Moves a dense array up by some bytes.
  std::vector<LocalStep> shift(const Form& form, Bytes distance);
  /// Changes the order of a box's rows. A row is all that lies after `axis`, and each holder has whole rows.
  std::vector<LocalStep> reorder(const Box& box, Element element, int axis, const std::vector<Holder>& from,
                                 const std::vector<Holder>& to);

 private:
  /// How pieces lie in an array and in the workspace.
  struct Side {
    Bytes element_bytes;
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

  LocalStep piecewise(std::span<const Pass> passes);
  std::vector<LocalStep> piecewise_in_strips(const Pass& pass);
  PiecewisePass with_passes(std::span<const Pass> passes, const std::vector<int>& cut_axes,
                            const Shape& largest);
  LocalStep add(PiecewisePass piecewise, const Box& box, const Cuts& cuts, bool descending, const Side& from,
                const Side& to);

  Resources& resources_;
  const Signature& signature_;
  const Limits& limits_;
  Bytes piece_bytes_;
  Overflow& overflow_;
  BufferId buffer_id_;
};

}  // namespace weft
