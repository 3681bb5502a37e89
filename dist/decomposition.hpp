#pragma once

#include <optional>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

#include "dist/problem.hpp"
#include "graph/pipeline.hpp"

namespace weft {

/// The axes that the grid's P rows and Q columns cut; -1 where that side is 1, or there is no axis to cut.
struct Pencils {
  int p_axis = -1;
  int q_axis = -1;

  friend bool operator==(const Pencils&, const Pencils&) = default;
};

/// The pencils that a forward transform goes through. Each transpose changes one of the two axes.
struct Decomposition {
  Grid grid{};
  std::vector<Pencils> stages{};
  /// The input is cut as it is when the caller names the grid.
  bool is_conventional = true;
  /// Within one node, passes store into their own GPU, and chunks are copied beside the passes on both sides.
  bool copies_between_peers = false;
  /// By the cost model.
  double seconds = 0;

  [[nodiscard]] Box box(const Shape& shape, std::size_t stage, int rank) const;
  /// The axes that are first whole in this stage.
  [[nodiscard]] std::vector<int> axes_of(std::size_t stage, int axis_count) const;
  /// The transpose between two neighbouring stages, in either order.
  [[nodiscard]] AxisSwap axis_swap(std::size_t from, std::size_t to, int rank) const;
};

/// All that the planner chooses among, the conventional ones first. With a grid and no boxes of the caller's,
/// the input is cut along the first axes that are not the r2c axis. Two axes that may be cut allow slabs
/// only, so PxQ becomes PQx1. Throws UsageError unless the grid has as many ranks as the job.
std::vector<Decomposition> decompositions(const Problem& problem, int ranks, std::optional<Grid> grid);

/// Of the whole array, once the passes of this stage are done.
Shape shape_after(const Problem& problem, const Decomposition& decomposition, std::size_t stage);

/// The largest pencil that any rank holds on the way.
Bytes largest_share(const Problem& problem, const Decomposition& decomposition);

/// The boxes that the caller holds, and whether they differ from those of the first and the last stage.
Box input_box(const Problem& problem, const Decomposition& decomposition, int rank);
Box output_box(const Problem& problem, const Decomposition& decomposition, int rank);
bool reshapes_input(const Problem& problem, const Decomposition& decomposition);
bool reshapes_output(const Problem& problem, const Decomposition& decomposition);

/// "2x2 (0,1) (0,2) (1,2)", and perhaps ", with copies between peers"
std::string describe(const Decomposition& decomposition);

}  // namespace weft
