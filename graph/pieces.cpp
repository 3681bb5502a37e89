#include "graph/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "local/filter/response.hpp"

namespace weft {
namespace {

bool changes_form(const Pass& pass) { return pass.source != pass.target; }

Bytes largest_bytes(std::span<const Pass> passes) {
  Bytes bytes = passes.front().source.bytes();
  for (const Pass& pass : passes) bytes = std::max(bytes, pass.target.bytes());
  return bytes;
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

// For a pass that has been cut down to a piece. Its own axis is whole, and may be padded.
std::shared_ptr<const Response> response_within(const Pass& pass) {
  Response response = *pass.response;
  for (int axis = 0; axis < std::ssize(response.shape); ++axis) {
    if (pass.kind == Kind::none || axis != pass.axis)
      response.shape[axis] = std::min(response.shape[axis], pass.target.shape[axis]);
  }
  return std::make_shared<const Response>(std::move(response));
}

// As [outer][axis][inner].
Form in_three_axes(const Form& form, int axis) {
  const auto middle = form.shape.begin() + axis;
  return {{product(Shape(form.shape.begin(), middle)), *middle, product(Shape(middle + 1, form.shape.end()))},
          form.element};
}

}  // namespace

PiecewisePlanner::PiecewisePlanner(GraphBuilder& builder, Bytes piece_bytes, Element widest)
    : builder_(builder),
      resources_(builder.graph().resources),
      signature_(builder.graph().signature),
      limits_(builder.limits()),
      piece_bytes_(piece_bytes),
      overflow_(resources_.overflows.at(index_of(builder.direction()))),
      buffer_id_(signature_.placement == Placement::in_place ? BufferId::target : BufferId::source) {
  overflow_.room =
      buffer_id_ == BufferId::target ? signature_.capacity() : signature_.target(builder.direction()).bytes();
  overflow_.head = overflow_.room % bytes_of(widest);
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

// Where an array changes its size in place, a piece must stay clear of the later ones. Runs of the leading
// axes do, since they follow each other in memory. So do strips of the trailing axes, if those keep their
// pitch.
std::vector<int> PiecewisePlanner::axes_to_cut(std::span<const Pass> passes) const {
  const Form& before = passes.front().source;
  const Form& after = passes.back().target;
  const auto keeps_pitch = [&](int axis) {
    return before.element == after.element &&
           std::equal(before.shape.begin() + axis, before.shape.end(), after.shape.begin() + axis);
  };
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(before.shape); ++axis) {
    const bool is_whole = std::ranges::any_of(
        passes, [&](const Pass& pass) { return pass.kind != Kind::none && pass.axis == axis; });
    const bool is_leading = std::ssize(axes) == axis;
    if (!is_whole && (buffer_id_ == BufferId::source || is_leading || keeps_pitch(axis)))
      axes.push_back(axis);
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

// Each further pass saves a gather and a scatter, unless the pieces would lie in runs so short that copying
// them is slow.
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
  std::size_t count = passes.size();
  while (count > 1 && !(fits_a_piece(passes.first(count)) && run_with(count) >= shortest)) --count;
  return count;
}

void PiecewisePlanner::transform(std::span<const Pass> passes) {
  while (!passes.empty()) {
    const Pass& first = passes.front();
    std::size_t taken = 1;
    if (first.source.bytes() == 0) {
      taken = passes.size();
    } else if (const std::vector<PlacedPass> placed = whole_passes(passes); !placed.empty()) {
      builder_.add_passes(resources_.add_passes(placed, limits_));
      taken = placed.size();
    } else if (buffer_id_ == BufferId::target && first.source.element != first.target.element &&
               !fits_a_piece(passes.first(1)) && in_three_axes(first.source, first.axis).shape[2] > 1) {
      in_strips(first);
    } else {
      taken = passes_on_one_piece(passes);
      in_pieces(passes.first(taken));
    }
    rest(passes[taken - 1].target.bytes());
    passes = passes.subspan(taken);
  }
}

// Every piece lies in the workspace as the largest does, so that one kernel serves them all.
PiecewisePlanner::Side PiecewisePlanner::side_of(const Form& form, const std::vector<int>& cut_axes,
                                                 const Shape& largest) const {
  const Shape strides =
      form == signature_.input.form ? signature_.input.layout.strides : dense_strides(form.shape);
  const Shape pitches = dense_strides(part_like(whole(largest), form.shape, cut_axes).shape);
  return {form.element, scaled(strides, bytes_of(form.element)), [=](const Box& piece) {
            return std::vector<BoxPiece>{
                {{whole(form.shape), 0, strides}, {part_like(piece, form.shape, cut_axes), 0, pitches}}};
          }};
}

PiecewisePlanner::Work PiecewisePlanner::work_of(std::span<const Pass> passes,
                                                 const std::vector<int>& cut_axes, const Shape& largest) {
  Work work{.bytes = passes.front().source.bytes() + passes.back().target.bytes()};
  const auto hold = [&](const Form& form) {
    Bytes& bytes = work.buffers.at(workspace_number(work.result));
    bytes = std::max(bytes, form.bytes());
  };
  for (Pass pass : passes) {
    for (Form* form : {&pass.source, &pass.target})
      form->shape = part_like(whole(largest), form->shape, cut_axes).shape;
    pass.load = dense(pass.source.shape);
    pass.store = dense(pass.target.shape);
    if (pass.response) pass.response = response_within(pass);
    const BufferId from = work.result;
    hold(pass.source);
    if (changes_form(pass))
      work.result = from == BufferId::workspace ? BufferId::second_workspace : BufferId::workspace;
    hold(pass.target);
    work.passes.push_back(resources_.add_pass({pass, from, work.result}, limits_));
    work.purpose += (work.purpose.empty() ? "" : "; then ") + describe(resources_.passes.back().plan);
  }
  return work;
}

void PiecewisePlanner::in_pieces(std::span<const Pass> passes) {
  const Form& before = passes.front().source;
  const Form& after = passes.back().target;
  const std::vector<int> axes = axes_to_cut(passes);
  const Cuts cuts = cuts_for(passes);
  const Shape largest = cuts.piece(whole(before.shape), 0).shape;
  add(work_of(passes, axes, largest), whole(before.shape), cuts, after.bytes() > before.bytes(),
      side_of(before, axes, largest), side_of(after, axes, largest));
}

// An r2c pass in place, on strips of columns. A strip's complex row is stored in that strip of two real rows,
// so that strips stay clear of each other. A second trip in pieces weaves those halves into whole complex
// rows.
void PiecewisePlanner::in_strips(const Pass& pass) {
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
  const Side halves{real.element, scaled({length * 2 * inner, 0, 1}, unit), [=](const Box& piece) {
                      const Box part{{piece.start[0], 0, 0, piece.start[2]},
                                     {piece.shape[0], length, 2, piece.shape[2]}};
                      const Shape pitches{length * 2 * largest[2], 2 * largest[2], piece.shape[2], 1};
                      return std::vector<BoxPiece>{{{whole({outer, length, 2, inner})}, {part, 0, pitches}}};
                    }};

  const Form rows{{outer * length, inner}, spectrum.element};
  const Cuts bands = cut_along(rows.shape, {0}, pieces_for(rows.bytes()));
  const Box band = bands.piece(whole(rows.shape), 0);
  const Side woven = side_of(rows, {0}, band.shape);
  const Side unwoven{real.element, woven.steps, [=](const Box& piece) {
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

  const Work lines = work_of({&flat, 1}, {0, 2}, largest);
  const Work weave{"copy between strips and rows", 2 * rows.bytes(), {band.size() * 2 * unit}};
  const bool grows = pass.target.bytes() > pass.source.bytes();
  if (forward) {
    add(lines, whole(real.shape), strips, grows, reals, halves);
    add(weave, whole(rows.shape), bands, false, unwoven, woven);
  } else {
    add(weave, whole(rows.shape), bands, false, woven, unwoven);
    add(lines, whole(real.shape), strips, grows, halves, reals);
  }
}

void PiecewisePlanner::shift(const Form& form, Bytes distance) {
  if (distance == 0 || form.bytes() == 0) return;
  const Bytes unit = bytes_of(form.element);
  const Box line = whole({product(form.shape)});
  const auto side_at = [&](Bytes offset) {
    return Side{form.element, {unit}, [=](const Box& piece) {
                  return std::vector<BoxPiece>{{{line, offset}, {piece}}};
                }};
  };
  const Cuts cuts = cut_along(line.shape, {0}, pieces_for(form.bytes()));
  rest(distance + form.bytes());
  add({"copy to make room", 2 * form.bytes(), {cuts.piece(line, 0).size() * unit}}, line, cuts, true,
      side_at(0), side_at(distance));
}

void PiecewisePlanner::reorder(const Box& box, Element element, int axis, const std::vector<Holder>& from,
                               const std::vector<Holder>& to) {
  if (box.size() == 0) return;
  const Bytes unit = bytes_of(element);
  const auto side_in = [&](const std::vector<Holder>& holders) {
    return Side{element, scaled(dense_strides(box.shape), unit), [&holders](const Box& strip) {
                  std::vector<BoxPiece> copies;
                  copies.reserve(holders.size());
                  for (const Holder& holder : holders) copies.push_back({holder, {strip}});
                  return copies;
                }};
  };
  const Cuts cuts = cut_along(box.shape, axes_between(axis + 1, static_cast<int>(box.shape.size())),
                              pieces_for(box.size() * unit));
  for (const Holder& holder : to) rest(holder.offset + holder.box.size() * unit);
  add({"copy to reorder rows", 2 * box.size() * unit, {cuts.piece(box, 0).size() * unit}}, box, cuts, false,
      side_in(from), side_in(to));
}

// Passes work on as many lines as the largest piece has, and the spare lines are dropped. Only a pass that
// needs its positions is planned for each shape, since its spare lines would read past the caller's arrays.
PiecewisePlanner::Pattern PiecewisePlanner::pattern_for(const Box& piece, const Work& work, const Side& from,
                                                        const Side& to) {
  std::vector<BoxPiece> scatter = to.copies(piece);
  for (BoxPiece& copy : scatter) copy = copy.flipped();
  const CopyKind gathering{from.element};
  const CopyKind scattering{to.element};
  Pattern pattern{piece.shape, builder_.add(BoxCopies{gathering, from.copies(piece)}),
                  builder_.add(BoxCopies{scattering, std::move(scatter)}), work.passes};
  for (std::size_t& position : pattern.passes) {
    PlacedPass placed = resources_.passes[position].placed;
    if (!placed.pass.needs_positions()) continue;
    const Shape& largest = resources_.passes[work.passes.front()].placed.pass.source.shape;
    if (piece.shape == largest) continue;
    for (std::size_t axis = 0; axis < largest.size(); ++axis) {
      if (piece.shape[axis] < largest[axis])
        placed.pass.source.shape[axis] = placed.pass.target.shape[axis] = piece.shape[axis];
    }
    if (placed.pass.response) placed.pass.response = response_within(placed.pass);
    position = resources_.add_pass(placed, limits_);
  }
  return pattern;
}

void PiecewisePlanner::add(const Work& work, const Box& box, const Cuts& cuts, bool descending,
                           const Side& from, const Side& to) {
  const Index count = cuts.count();
  const Index slots = is_streamed() ? std::min(kStreamedSlots, count) : 1;
  const auto in_slot = [&](BufferId buffer, Index number) {
    return Place{buffer, number % slots * aligned(work.buffers.at(workspace_number(buffer)))};
  };
  resources_.make_room_for({in_slot(BufferId::workspace, slots - 1).offset + work.buffers[0],
                            in_slot(BufferId::second_workspace, slots - 1).offset + work.buffers[1]});
  builder_.begin({fmt::format("in {} {}: {}", counted(count, "piece"),
                              is_streamed() ? "from the host" : "through the workspace", work.purpose),
                  work.bytes});

  std::vector<Pattern> patterns;
  std::vector<std::size_t> scatters;
  // Adds a piece's gather and passes, and returns its scatter.
  const auto start = [&](Index number) {
    const Box piece = cuts.piece(box, descending ? count - 1 - number : number);
    if (std::ranges::find(patterns, piece.shape, &Pattern::shape) == patterns.end())
      patterns.push_back(pattern_for({box.start, piece.shape}, work, from, to));
    const Pattern& pattern = *std::ranges::find(patterns, piece.shape, &Pattern::shape);
    Shape origin = piece.start;
    std::ranges::transform(origin, box.start, origin.begin(), std::minus<>());
    const auto offset_in = [&](const Side& side) {
      return std::inner_product(origin.begin(), origin.end(), side.steps.begin(), Bytes{0});
    };
    const auto across_lanes = [&](std::size_t task) {
      return is_streamed() ? std::optional(task) : std::nullopt;
    };

    std::size_t last =
        builder_.add({Copy{pattern.gather},
                      {buffer_id_, offset_in(from)},
                      in_slot(BufferId::workspace, number),
                      is_streamed() ? Lane::upload : Lane::compute,
                      number >= slots ? across_lanes(scatters[number - slots]) : std::nullopt});
    std::optional<std::size_t> gather = across_lanes(last);
    for (const std::size_t pass : pattern.passes) {
      const PlacedPass& placed = resources_.passes[pass].placed;
      last = builder_.add_launch({.pass = pass, .origin = placed.pass.needs_positions() ? origin : Shape()},
                                 in_slot(placed.from, number).offset, in_slot(placed.to, number).offset,
                                 std::exchange(gather, std::nullopt));
    }
    return Task{Copy{pattern.scatter},
                in_slot(work.result, number),
                {BufferId::target, offset_in(to)},
                is_streamed() ? Lane::download : Lane::compute,
                across_lanes(last)};
  };

  // A copy to memory that is not pinned stops the host, so a streamed piece starts before the last has left.
  std::deque<Task> pending;
  for (Index number = 0; number < count || !pending.empty(); ++number) {
    if (number < count) pending.push_back(start(number));
    if (number == 0 && slots > 1) continue;
    scatters.push_back(builder_.add(std::move(pending.front())));
    pending.pop_front();
  }
}

}  // namespace weft
