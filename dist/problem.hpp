#pragma once

#include <functional>
#include <string_view>
#include <vector>
#include <weftfft/types.hpp>

#include "graph/gridding.hpp"
#include "graph/halo_exchange.hpp"
#include "local/filter/design.hpp"
#include "local/formula/end_formulas.hpp"

namespace weft {

/// What the ranks of a job have asked for. It is the same on all of them.
struct Problem {
  /// Checked.
  Transform transform{};
  Placement placement = Placement::out_of_place;
  /// Each rank's own box; none where the planner chooses.
  std::vector<Box> input_boxes{};
  std::vector<Box> output_boxes{};
  bool output_like_input = false;
  /// No decomposition cuts these.
  std::vector<int> whole_axes{};
  /// For a filter, whose padded array the transform is of.
  std::optional<FilterDesign> filter{};
  /// The array only moves from the input boxes to the output boxes.
  bool is_redistribution = false;
  /// Checked.
  std::optional<double> tolerance{};
  /// Of a transform's input, or none.
  Shape ghosts{};
  std::shared_ptr<const EndFormulas> formulas{};
  /// For a non-uniform transform, whose grid is the input.
  std::optional<Gridding> gridding{};
  /// For a dry run: what a rank with that input box holds beside the transform, among so many ranks.
  std::function<Bytes(const Box& input_box, int ranks)> further_bytes{};

  /// The rest is for redistributions. The orders are as in Redistribution.
  std::vector<int> input_order{};
  std::vector<int> output_order{};
  /// As in Pipeline, for the adjoint. It is 0 if the output boxes tile the array.
  Index summing_rounds = 0;
  /// Only the ghost cells around the input boxes move.
  std::optional<HaloDesign> halo{};
  /// Only these runs move, within each rank's box. They are known for this rank alone.
  std::optional<RunLengths> runs{};

  [[nodiscard]] const Shape& input_shape() const {
    return filter ? filter->filtering.shape : transform.shape;
  }
};

/// Sorted, and each once. Throws UsageError for an axis that the array does not have.
std::vector<int> checked_axes(std::vector<int> whole_axes, const Shape& shape);

/// Throws UsageError if this rank's box overlaps another, or the boxes leave a gap. They all lie within the
/// array.
void check_tiling(const std::vector<Box>& boxes, int rank, const Shape& shape, std::string_view name);

/// The output box that corresponds to an input box. Throws UsageError if that cuts an axis whose length
/// changes.
Box like_input(const Transform& transform, Box input_box);

}  // namespace weft
