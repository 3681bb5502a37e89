#include "dist/decomposition.hpp"

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

std::vector<int> without(std::vector<int> axes, std::span<const int> left_out) {
  for (const int axis : left_out) std::erase(axes, axis);
  return axes;
}

std::vector<int> cuttable_axes(const Problem& problem) {
  return without(axes_between(0, static_cast<int>(problem.transform.shape.size())), problem.whole_axes);
}

// Every way on from the last stage: first the rows make their axis whole, then the columns. A cut axis that
// is not transformed needs no transpose.
void add_sequels(const Problem& problem, const Decomposition& so_far, std::vector<Decomposition>& all) {
  const Pencils first = so_far.stages.front();
  const Pencils now = so_far.stages.back();
  const auto is_due = [&](int axis, int at_first) {
    return axis >= 0 && axis == at_first && changes_axis(problem.transform, axis);
  };
  const bool rows_turn = so_far.stages.size() == 1 && is_due(now.q_axis, first.q_axis);
  if (!rows_turn && !is_due(now.p_axis, first.p_axis)) {
    all.push_back(so_far);
    return;
  }
  for (const int axis : without(cuttable_axes(problem), std::array{now.p_axis, now.q_axis})) {
    Decomposition next = so_far;
    next.stages.push_back(rows_turn ? Pencils{now.p_axis, axis} : Pencils{axis, now.q_axis});
    add_sequels(problem, next, all);
  }
}

std::vector<Pencils> first_pencils(const Problem& problem, Grid grid, bool any_axes) {
  const std::vector<int> cuttable = cuttable_axes(problem);
  const std::vector<int> axes = without(cuttable, std::array{r2c_axis(problem.transform).value_or(-1)});
  // A transpose needs a second axis to cut.
  const bool stays_on_one_rank = problem.transform.shape.size() == 1 || axes.empty() ||
                                 (cuttable.size() == 1 && changes_axis(problem.transform, axes[0]));
  if (stays_on_one_rank || grid == Grid{}) return {Pencils{}};
  if (!any_axes) return {{grid.p > 1 ? axes[0] : -1, grid.q > 1 ? axes[1] : -1}};
  std::vector<Pencils> all;
  for (const int p_axis : grid.p > 1 ? axes : std::vector{-1}) {
    for (const int q_axis : grid.q > 1 ? axes : std::vector{-1}) {
      if (p_axis != q_axis) all.push_back({p_axis, q_axis});
    }
  }
  return all;
}

void check_grid(Grid grid, int ranks) {
  if (grid.p < 1 || grid.q < 1 || Index{grid.p} * grid.q != ranks) {
    fail<UsageError>("The grid {} does not match the {} of this job: its sides must multiply to that number.",
                     format_grid(grid), counted(ranks, "rank"));
  }
}

bool differ(const Box& a, const Box& b) { return a != b && (a.size() > 0 || b.size() > 0); }

template <class Differs>
bool on_any_rank(const Decomposition& decomposition, const Differs& differs) {
  for (int rank = 0; rank < decomposition.grid.p * decomposition.grid.q; ++rank) {
    if (differs(rank)) return true;
  }
  return false;
}

Box last_box(const Problem& problem, const Decomposition& decomposition, int rank) {
  return decomposition.box(output_shape(problem.transform), decomposition.stages.size() - 1, rank);
}

}  // namespace

Box Decomposition::box(const Shape& shape, std::size_t stage, int rank) const {
  const auto [p_axis, q_axis] = stages[stage];
  Box mine = whole(shape);
  if (p_axis >= 0) mine = slice(std::move(mine), p_axis, rank / grid.q, grid.p);
  if (q_axis >= 0) mine = slice(std::move(mine), q_axis, rank % grid.q, grid.q);
  // An array that cannot be cut stays on the first rank.
  if (p_axis < 0 && q_axis < 0 && rank > 0) mine.shape.front() = 0;
  return mine;
}

std::vector<int> Decomposition::axes_of(std::size_t stage, int axis_count) const {
  if (stage == 0) return without(axes_between(0, axis_count), std::array{stages[0].p_axis, stages[0].q_axis});
  return {axis_swap(stage - 1, stage, 0).joined};
}

AxisSwap Decomposition::axis_swap(std::size_t from, std::size_t to, int rank) const {
  const Pencils before = stages[from];
  const Pencils after = stages[to];
  if (before.q_axis != after.q_axis)
    return {{rank / grid.q * grid.q, 1, grid.q}, before.q_axis, after.q_axis};
  return {{rank % grid.q, grid.q, grid.p}, before.p_axis, after.p_axis};
}

std::vector<Decomposition> decompositions(const Problem& problem, int ranks, std::optional<Grid> grid) {
  if (grid) check_grid(*grid, ranks);
  std::vector<Grid> grids;
  if (cuttable_axes(problem).size() <= 2) {
    grids = {{ranks, 1}};
  } else if (grid) {
    grids = {*grid};
  } else {
    for (const Index q : divisors(ranks)) grids.push_back({static_cast<int>(ranks / q), static_cast<int>(q)});
  }
  const bool any_axes = !grid || !problem.input_boxes.empty();
  std::vector<Decomposition> all;
  for (const Grid& each : grids) {
    const std::vector<Pencils> firsts = first_pencils(problem, each, any_axes);
    for (const Pencils& first : firsts) add_sequels(problem, {each, {first}, first == firsts.front()}, all);
  }
  return all;
}

Shape shape_after(const Problem& problem, const Decomposition& decomposition, std::size_t stage) {
  const Shape spectrum = output_shape(problem.transform);
  Shape shape = problem.input_shape();
  for (std::size_t done = 0; done <= stage; ++done) {
    for (const int axis : decomposition.axes_of(done, static_cast<int>(shape.size())))
      shape[axis] = spectrum[axis];
  }
  return shape;
}

Bytes largest_share(const Problem& problem, const Decomposition& decomposition) {
  // An axis is longest before it drops modes, and after it is padded.
  const Shape spectrum = output_shape(problem.transform);
  Shape longest = output_shape(with_all_modes(problem.transform));
  Index largest = 0;
  for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage) {
    largest = std::max(largest, decomposition.box(longest, stage, 0).size());
    for (const int axis : decomposition.axes_of(stage, static_cast<int>(spectrum.size())))
      longest[axis] = spectrum[axis];
  }
  return largest * bytes_of(output_element(problem.transform));
}

Box input_box(const Problem& problem, const Decomposition& decomposition, int rank) {
  return problem.input_boxes.empty() ? decomposition.box(problem.input_shape(), 0, rank)
                                     : problem.input_boxes[rank];
}

Box output_box(const Problem& problem, const Decomposition& decomposition, int rank) {
  if (!problem.output_boxes.empty()) return problem.output_boxes[rank];
  if (!problem.output_like_input) return last_box(problem, decomposition, rank);
  return problem.input_boxes.empty() ? decomposition.box(output_shape(problem.transform), 0, rank)
                                     : like_input(problem.transform, problem.input_boxes[rank]);
}

bool reshapes_input(const Problem& problem, const Decomposition& decomposition) {
  return !problem.input_boxes.empty() && on_any_rank(decomposition, [&](int rank) {
    return differ(problem.input_boxes[rank], decomposition.box(problem.input_shape(), 0, rank));
  });
}

bool reshapes_output(const Problem& problem, const Decomposition& decomposition) {
  return (!problem.output_boxes.empty() || problem.output_like_input) &&
         on_any_rank(decomposition, [&](int rank) {
           return differ(output_box(problem, decomposition, rank), last_box(problem, decomposition, rank));
         });
}

std::string describe(const Decomposition& decomposition) {
  const auto axis = [](int number) { return number < 0 ? std::string("-") : std::to_string(number); };
  std::string text = format_grid(decomposition.grid);
  for (const Pencils& pencils : decomposition.stages)
    text += fmt::format(" ({},{})", axis(pencils.p_axis), axis(pencils.q_axis));
  return decomposition.copies_between_peers ? text + ", with copies between peers" : text;
}

}  // namespace weft
