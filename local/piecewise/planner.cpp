#include "local/piecewise/planner.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"

namespace weft {
namespace {

bool changes_form(const Pass& pass) { return pass.source != pass.target; }

Bytes largest_bytes(std::span<const Pass> passes) {
  return std::max(passes.front().source.bytes(), passes.back().target.bytes());
}

Shape scaled(Shape strides, Bytes factor) {
  for (Index& stride : strides) stride *= factor;
  return strides;
}

// The part of an array of `shape` that matches `piece` along the cut axes.
Box part_like(const Box& piece, const Shape& shape, const std::vector<int>& cut_axes) {
  Box part = whole(shape);
  for (const int axis : cut_axes) {
    part.start[axis] = piece.start[axis];
    part.shape[axis] = piece.shape[axis];
  }
  return part;
}

// As [outer][axis][inner].
Form in_three_axes(const Form& form, int axis) {
  const auto middle = form.shape.begin() + axis;
  return {{product(Shape(form.shape.begin(), middle)), *middle, product(Shape(middle + 1, form.shape.end()))},
          form.element};
}

PiecewisePass plain_piecewise(std::string purpose, Bytes piece_bytes, Bytes bytes) {
  return {.purpose = std::move(purpose), .buffers = {piece_bytes, 0}, .bytes = 2 * bytes};
}

}  // namespace

PiecewisePlanner::PiecewisePlanner(Resources& resources, const Signature& signature, Direction direction,
                                   const Limits& limits, Bytes piece_bytes)
    : resources_(resources),
      signature_(signature),
      limits_(limits),
      piece_bytes_(piece_bytes),
      overflow_(resources.overflows.at(index_of(direction))),
      buffer_id_(signature.placement == Placement::in_place ? BufferId::target : BufferId::source) {
  resources.residence = signature.residence;
  overflow_.room =
      buffer_id_ == BufferId::target ? signature.capacity() : signature.target(direction).bytes();
  overflow_.head = overflow_.room % bytes_of(signature.output.form.element);
}

void PiecewisePlanner::rest(Bytes end) {
  buffer_id_ = BufferId::target;
  overflow_.bytes = std::max(overflow_.bytes, end - overflow_.room);
}

void PiecewisePlanner::place_overflow() {
  const Bytes workspace = resources_.workspace[0];
  overflow_.settle(workspace, is_streamed() ? 0 : workspace + piece_bytes_);
}

// Copies to and from the host overlap only if there are several.
Index PiecewisePlanner::pieces_for(Bytes bytes) const {
  return std::max(ceil_div(bytes, piece_bytes_), is_streamed() ? overlapping_pieces(bytes, limits_) : 1);
}

// The passes at the front that need no pieces.
std::vector<PlacedPass> PiecewisePlanner::whole_passes(std::span<const Pass> passes) const {
  std::vector<PlacedPass> placed;
  for (const Pass& pass : passes) {
    const BufferId from = placed.empty() ? buffer_id_ : BufferId::target;
    if (is_streamed() || pass.target.bytes() > overflow_.room ||
        (from == BufferId::target && changes_form(pass)))
      break;
    placed.push_back({pass, from, BufferId::target});
  }
  return placed;
}

// Where an array changes its size in place, only pieces that follow each other in memory stay clear of the
// later ones.
std::vector<int> PiecewisePlanner::axes_to_cut(std::span<const Pass> passes) const {
  const bool in_order = buffer_id_ == BufferId::target && std::ranges::any_of(passes, changes_form);
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(passes.front().source.shape); ++axis) {
    const bool is_whole = std::ranges::any_of(
        passes, [&](const Pass& pass) { return pass.kind != Kind::none && pass.axis == axis; });
    if (is_whole && in_order) break;
    if (!is_whole) axes.push_back(axis);
  }
  return axes;
}

bool PiecewisePlanner::fits_a_piece(std::span<const Pass> passes) const {
  Bytes least = largest_bytes(passes);
  for (const int axis : axes_to_cut(passes)) least /= passes.front().source.shape[axis];
  return least <= piece_bytes_;
}

Cuts PiecewisePlanner::cuts_for(std::span<const Pass> passes) const {
  return cut_along(passes.front().source.shape, axes_to_cut(passes), pieces_for(largest_bytes(passes)));
}

// Each further pass saves a piecewise pass, unless its pieces would lie in runs so short that copying them is
// slow.
std::size_t PiecewisePlanner::passes_on_one_piece(std::span<const Pass> passes) const {
  const Form& form = passes.front().source;
  const auto run_with = [&](std::size_t count) {
    const Shape piece = cuts_for(passes.first(count)).piece(whole(form.shape), 0).shape;
    Bytes run = bytes_of(form.element);
    for (std::size_t axis = piece.size(); axis-- > 0;) {
      run *= piece[axis];
      if (piece[axis] < form.shape[axis]) break;
    }
    return run;
  };
  const Bytes shortest = std::min(4_KiB, run_with(1));
  std::size_t count = 1;
  while (count < passes.size() && fits_a_piece(passes.first(count + 1)) && run_with(count + 1) >= shortest)
    ++count;
  return count;
}

std::vector<LocalStep> PiecewisePlanner::transform(std::span<const Pass> passes) {
  std::vector<LocalStep> steps;
  while (!passes.empty()) {
    const Pass& first = passes.front();
    std::size_t taken = 1;
    if (first.source.bytes() == 0) {
      taken = passes.size();
    } else if (const std::vector<PlacedPass> placed = whole_passes(passes); !placed.empty()) {
      for (const std::size_t pass : resources_.add_passes(placed, limits_)) steps.emplace_back(RunPass{pass});
      taken = placed.size();
    } else if (buffer_id_ == BufferId::target && changes_form(first) && !fits_a_piece(passes.first(1)) &&
               in_three_axes(first.source, first.axis).shape[2] > 1) {
      std::ranges::copy(piecewise_in_strips(first), std::back_inserter(steps));
    } else {
      taken = passes_on_one_piece(passes);
      steps.push_back(piecewise(passes.first(taken)));
    }
    rest(passes[taken - 1].target.bytes());
    passes = passes.subspan(taken);
  }
  return steps;
}

// Every piece lies in the workspace as the largest does, so that one kernel serves them all.
PiecewisePlanner::Side PiecewisePlanner::side_of(const Form& form, const std::vector<int>& cut_axes,
                                                 const Shape& largest) const {
  const Shape strides =
      form == signature_.input.form ? signature_.input.layout.strides : dense_strides(form.shape);
  const Shape pitches = dense_strides(part_like(whole(largest), form.shape, cut_axes).shape);
  return {bytes_of(form.element), scaled(strides, bytes_of(form.element)), [=](const Box& piece) {
            return std::vector<BoxPiece>{
                {{whole(form.shape), 0, strides}, {part_like(piece, form.shape, cut_axes), 0, pitches}}};
          }};
}

PiecewisePass PiecewisePlanner::with_passes(std::span<const Pass> passes, const std::vector<int>& cut_axes,
                                            const Shape& largest) {
  PiecewisePass piecewise{.bytes = passes.front().source.bytes() + passes.back().target.bytes()};
  for (Pass pass : passes) {
    for (Form* form : {&pass.source, &pass.target})
      form->shape = part_like(whole(largest), form->shape, cut_axes).shape;
    pass.load = dense(pass.source.shape);
    pass.store = dense(pass.target.shape);
    if (piecewise.passes.empty()) piecewise.buffers[0] = pass.source.bytes();
    if (changes_form(pass)) piecewise.buffers[1] = pass.target.bytes();
    const BufferId to = changes_form(pass) ? BufferId::target : piecewise.result;
    piecewise.passes.push_back(resources_.add_pass({pass, piecewise.result, to}, limits_));
    piecewise.result = to;
    piecewise.purpose +=
        (piecewise.purpose.empty() ? "" : "; then ") + describe(resources_.passes.back().plan);
  }
  return piecewise;
}

LocalStep PiecewisePlanner::piecewise(std::span<const Pass> passes) {
  const Form& before = passes.front().source;
  const Form& after = passes.back().target;
  const std::vector<int> axes = axes_to_cut(passes);
  const Cuts cuts = cuts_for(passes);
  const Shape largest = cuts.piece(whole(before.shape), 0).shape;
  return add(with_passes(passes, axes, largest), whole(before.shape), cuts, after.bytes() > before.bytes(),
             side_of(before, axes, largest), side_of(after, axes, largest));
}

// An r2c pass in place, on strips of columns. A strip's complex row is stored in that strip of two real rows,
// so that strips stay clear of each other. A second piecewise pass weaves those halves into whole complex
// rows.
std::vector<LocalStep> PiecewisePlanner::piecewise_in_strips(const Pass& pass) {
  const bool forward = pass.direction == Direction::forward;
  Pass flat = pass;
  flat.axis = 1;
  flat.source = in_three_axes(pass.source, pass.axis);
  flat.target = in_three_axes(pass.target, pass.axis);
  const Form& real = forward ? flat.source : flat.target;
  const Form& spectrum = forward ? flat.target : flat.source;
  const Bytes unit = bytes_of(real.element);
  const Index outer = spectrum.shape[0];
  const Index length = spectrum.shape[1];
  const Index inner = spectrum.shape[2];
  const Cuts strips = cut_along(real.shape, {0, 2}, pieces_for(spectrum.bytes()));
  const Shape largest = strips.piece(whole(real.shape), 0).shape;
  const Side reals = side_of(real, {0, 2}, largest);
  const Side halves{unit, scaled({length * 2 * inner, 0, 1}, unit), [=](const Box& piece) {
                      const Box part{{piece.start[0], 0, 0, piece.start[2]},
                                     {piece.shape[0], length, 2, piece.shape[2]}};
                      const Shape pitches{length * 2 * largest[2], 2 * largest[2], piece.shape[2], 1};
                      return std::vector<BoxPiece>{{{whole({outer, length, 2, inner})}, {part, 0, pitches}}};
                    }};

  const Form rows{{outer * length, inner}, spectrum.element};
  const Cuts bands = cut_along(rows.shape, {0}, pieces_for(rows.bytes()));
  const Box band = bands.piece(whole(rows.shape), 0);
  const Side woven = side_of(rows, {0}, band.shape);
  const Side unwoven{unit, woven.steps, [=](const Box& piece) {
                       std::vector<BoxPiece> copies;
                       const Cuts columns{{1, 1, strips.parts[2]}};
                       for (Index strip = 0; strip < columns.count(); ++strip) {
                         const Box part =
                             columns.piece({{piece.start[0], 0, 0}, {piece.shape[0], 2, inner}}, strip);
                         copies.push_back({{whole({outer * length, 2, inner})},
                                           {part, 2 * part.start[2] * unit, {2 * inner, part.shape[2], 1}}});
                       }
                       return copies;
                     }};

  const PiecewisePass lines = with_passes({&flat, 1}, {0, 2}, largest);
  const PiecewisePass weave =
      plain_piecewise("copy between strips and rows", band.size() * 2 * unit, rows.bytes());
  if (forward) {
    return {add(lines, whole(real.shape), strips, true, reals, halves),
            add(weave, whole(rows.shape), bands, false, unwoven, woven)};
  }
  return {add(weave, whole(rows.shape), bands, false, woven, unwoven),
          add(lines, whole(real.shape), strips, false, halves, reals)};
}

std::vector<LocalStep> PiecewisePlanner::shift(const Form& form, Bytes distance) {
  if (distance == 0 || form.bytes() == 0) return {};
  const Bytes unit = bytes_of(form.element);
  const Box line = whole({product(form.shape)});
  const auto side_at = [&](Bytes offset) {
    return Side{
        unit, {unit}, [=](const Box& piece) { return std::vector<BoxPiece>{{{line, offset}, {piece}}}; }};
  };
  const Cuts cuts = cut_along(line.shape, {0}, pieces_for(form.bytes()));
  rest(distance + form.bytes());
  return {add(plain_piecewise("copy to make room", cuts.piece(line, 0).size() * unit, form.bytes()), line,
              cuts, true, side_at(0), side_at(distance))};
}

std::vector<LocalStep> PiecewisePlanner::reorder(const Box& box, Element element, int axis,
                                                 const std::vector<Holder>& from,
                                                 const std::vector<Holder>& to) {
  if (box.size() == 0) return {};
  const Bytes unit = bytes_of(element);
  const auto side_in = [&](const std::vector<Holder>& holders) {
    return Side{unit, scaled(dense_strides(box.shape), unit), [&holders](const Box& strip) {
                  std::vector<BoxPiece> copies;
                  copies.reserve(holders.size());
                  for (const Holder& holder : holders) copies.push_back({holder, {strip}});
                  return copies;
                }};
  };
  const Cuts cuts = cut_along(box.shape, axes_between(axis + 1, static_cast<int>(box.shape.size())),
                              pieces_for(box.size() * unit));
  for (const Holder& holder : to) rest(holder.offset + holder.box.size() * unit);
  return {add(plain_piecewise("copy to reorder rows", cuts.piece(box, 0).size() * unit, box.size() * unit),
              box, cuts, false, side_in(from), side_in(to))};
}

LocalStep PiecewisePlanner::add(PiecewisePass piecewise, const Box& box, const Cuts& cuts, bool descending,
                                const Side& from, const Side& to) {
  piecewise.from = buffer_id_;
  piecewise.gathered_element = from.element_bytes;
  piecewise.scattered_element = to.element_bytes;
  piecewise.slots = is_streamed() ? static_cast<int>(std::min<Index>(kMostSlots, cuts.count())) : 1;
  std::vector<Box> models;
  for (Index i = 0; i < cuts.count(); ++i) {
    const Box piece = cuts.piece(box, descending ? cuts.count() - 1 - i : i);
    const std::size_t pattern = std::ranges::find(models, piece.shape, &Box::shape) - models.begin();
    if (pattern == models.size()) {
      models.push_back({box.start, piece.shape});
      piecewise.patterns.push_back({from.copies(models.back()), to.copies(models.back())});
      for (BoxPiece& copy : piecewise.patterns.back().scatter) copy = copy.flipped();
    }
    PiecewisePass::Round round{pattern, 0, 0};
    for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
      round.gather_offset += (piece.start[axis] - box.start[axis]) * from.steps[axis];
      round.scatter_offset += (piece.start[axis] - box.start[axis]) * to.steps[axis];
    }
    piecewise.rounds.push_back(round);
  }
  return RunPiecewise{resources_.add_piecewise(std::move(piecewise))};
}

}  // namespace weft
