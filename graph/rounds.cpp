#include "graph/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "graph/pieces.hpp"

namespace weft {
namespace {

// Shorter runs waste too much of each access to memory.
constexpr Index kGoodRun = 32;

int axis_count(const Shape& shape) { return static_cast<int>(shape.size()); }

Index elements_after(const Shape& shape, int axis) {
  return product(Shape(shape.begin() + axis + 1, shape.end()));
}

// In the arrays, whatever the wire's format.
Bytes bytes_in(const Exchange& exchange, const Segment& segment) {
  return segment.box.size() * bytes_of(exchange.element);
}

// How far up the source must lie, so that what arrives from the bottom never reaches what has yet to leave.
Bytes head_start(const std::vector<Exchange>& rounds) {
  Bytes needed = 0;
  Bytes gained = 0;
  for (std::size_t i = 0; i + 1 < rounds.size(); ++i) {
    for (const Segment& segment : rounds[i].receives) gained += bytes_in(rounds[i], segment);
    for (const Segment& segment : rounds[i].sends) gained -= bytes_in(rounds[i], segment);
    needed = std::max(needed, gained);
  }
  return needed;
}

// The segments of all the rounds, one after another.
std::vector<Holder> in_turn(const std::vector<Exchange>& rounds, std::vector<Segment> Exchange::* side,
                            Bytes offset) {
  std::vector<Holder> holders;
  for (const Exchange& round : rounds) {
    for (const Segment& segment : round.*side) {
      holders.push_back({segment.box, offset});
      offset += bytes_in(round, segment);
    }
  }
  return holders;
}

std::vector<Exchange> cut_exchange(const Exchange& exchange, const Cuts& cuts) {
  return in_rounds(exchange, cuts.count(),
                   [&](const Box& box, Index round) { return cuts.piece(box, round); });
}

// Every choice here rests on rank 0's boxes, which are the largest, so that all ranks make the same.
class RoundsBuilder {
 public:
  RoundsBuilder(GraphBuilder& builder, Bytes piece_bytes, Element widest, Index rounds, bool overlaps,
                bool sums)
      : builder_(builder),
        piecewise_(builder, piece_bytes, widest),
        rounds_in_workspace_(rounds),
        may_overlap_(overlaps),
        sums_(sums) {}

  void transform(std::span<const Pass> passes) { piecewise_.transform(passes); }
  void finish() { piecewise_.place_overflow(); }
  [[nodiscard]] bool has_started() const { return piecewise_.buffer_id() == BufferId::target; }

  /// The stages give the arrays' addressing, which is dense but for a redistribution's.
  void cross(const Reshape& reshape, const Stage& before, const Stage& after) {
    const Element element = after.form.element;
    // So that the link need not wait for the copies, two rounds of half the size are then under way.
    rounds_ = rounds_in_workspace_ * (may_overlap_ && reshape.exchange.needs_messages ? 2 : 1);
    if (!has_started() || !reshape.axis_swap) {
      return side_by_side(
          reshape, before.packs ? holder_of(reshape.before, before.end, element) : Holder{reshape.before},
          after.unpacks ? holder_of(reshape.after, after.start, element) : Holder{reshape.after});
    }

    const int outer = std::min(reshape.axis_swap->joined, reshape.axis_swap->cut);
    const int inner = std::max(reshape.axis_swap->joined, reshape.axis_swap->cut);
    const Shape& largest = reshape.largest_before;
    std::vector<int> bystanders = axes_between(inner + 1, axis_count(largest));
    if (elements_after(largest, inner) < kGoodRun * rounds_) {
      const std::vector<int> leading = axes_between(0, outer);
      bystanders.insert(bystanders.begin(), leading.begin(), leading.end());
    }
    const Cuts across = cut_along(largest, bystanders, rounds_);

    const bool joins_outer = outer == reshape.axis_swap->joined;
    const Cuts along =
        cut_along(joins_outer ? largest : reshape.largest_after, axes_between(0, outer + 1), rounds_);
    const Index strips = elements_after(joins_outer ? reshape.largest_after : largest, outer);
    if (2 * across.count() > std::min(along.count(), strips))
      return by_bystanders(reshape, element, across, outer);
    by_rows(reshape, element, along, outer, joins_outer);
  }

 private:
  // Nothing is overwritten, so each segment can be cut as suits it. Boxes of any shape leave no memory free
  // until all of one has left, so one that is in the target already moves out of the way, into the overflow
  // buffer.
  void side_by_side(const Reshape& reshape, Holder source, const Holder& target) {
    const Element element = reshape.exchange.element;
    const auto part = [&](const Box& box, Index round) {
      const Cuts cuts = cut_along(box.shape, axes_between(0, axis_count(box.shape)), rounds_);
      return round < cuts.count() ? cuts.piece(box, round) : whole(Shape(box.shape.size(), 0));
    };
    const Bytes after = reshape.after.size() * bytes_of(element);
    const Bytes lift = has_started() ? after : 0;
    piecewise_.shift({reshape.before.shape, element}, lift);
    source.offset += lift;
    if (sums_ && after > 0) {
      builder_.begin({"clear the target", after});
      builder_.add_clearing(element, {{{reshape.after}, {reshape.after}}}, BufferId::target);
    }
    add_exchange(in_rounds(reshape.exchange, rounds_, part), {source}, {target});
    piecewise_.rest(after);
  }

  // Cuts the axes that the transpose leaves alone. A strip of the trailing ones has the same places before
  // and after. Along the leading ones the rounds go up through memory, so a box that grows moves up first.
  void by_bystanders(const Reshape& reshape, Element element, const Cuts& cuts, int outer) {
    const Form before{reshape.before.shape, element};
    const Bytes after = reshape.after.size() * bytes_of(element);
    const bool goes_up = product(Shape(cuts.parts.begin(), cuts.parts.begin() + outer)) > 1;
    const Bytes lift = goes_up ? std::max<Bytes>(0, after - before.bytes()) : 0;
    piecewise_.shift(before, lift);
    add_exchange(cut_exchange(reshape.exchange, cuts), {{reshape.before, lift}}, {{reshape.after}});
    piecewise_.rest(after);
  }

  // For want of such axes. The box in which the outer axis is cut goes row by row. The other box lies in the
  // order of the rounds meanwhile, and a further trip over strips of its columns sorts its rows.
  void by_rows(const Reshape& reshape, Element element, const Cuts& cuts, int outer, bool joins_outer) {
    std::vector<Exchange> rounds = cut_exchange(reshape.exchange, cuts);
    const Bytes lift = head_start(rounds);
    if (joins_outer) {
      const std::vector<Holder> arrived = in_turn(rounds, &Exchange::receives, 0);
      piecewise_.shift({reshape.before.shape, element}, lift);
      add_exchange(std::move(rounds), {{reshape.before, lift}}, arrived);
      piecewise_.reorder(reshape.after, element, outer, arrived, {{reshape.after}});
    } else {
      const Bytes row = std::max<Index>(1, elements_after(reshape.before.shape, outer)) * bytes_of(element);
      const std::vector<Holder> leaving = in_turn(rounds, &Exchange::sends, round_up(lift, row));
      piecewise_.reorder(reshape.before, element, outer, {{reshape.before}}, leaving);
      add_exchange(std::move(rounds), leaving, {{reshape.after}});
    }
    piecewise_.rest(reshape.after.size() * bytes_of(element));
  }

  // Each round is a smaller exchange, with a copy at either end. An end has one holder for all its segments,
  // or one for each.
  void add_exchange(std::vector<Exchange> rounds, const std::vector<Holder>& sources,
                    const std::vector<Holder>& targets) {
    std::span from(sources);
    std::span to(targets);
    const auto take = [](std::span<const Holder>& holders, std::size_t count) {
      return holders.size() <= 1 ? holders : std::exchange(holders, holders.subspan(count)).first(count);
    };
    const bool overlaps = std::ssize(rounds) > rounds_in_workspace_;
    builder_.begin_exchange(
        rounds, fmt::format(", in {} with a copy at each end",
                            counted(std::ssize(rounds), overlaps ? "overlapping round" : "round")));
    Resources& resources = builder_.graph().resources;
    std::deque<std::pair<PlacedExchange, std::span<const Holder>>> under_way;
    const auto finish_oldest = [&] {
      const auto [placed, arriving] = under_way.front();
      under_way.pop_front();
      builder_.add_receives(placed);
      if (!sums_) return builder_.add_unpack(placed, BufferId::target, arriving);
      const Graph& graph = builder_.graph();
      BoxCopies segments;
      segments.what = SegmentCopies{placed.exchange, false, {arriving.begin(), arriving.end()}};
      builder_.add_sums(graph.exchanges[placed.exchange].element, placed.receive, graph.pieces_of(segments),
                        BufferId::target);
    };
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      Exchange& round = rounds[i];
      const BufferId on_device = overlaps && i % 2 == 1 ? BufferId::second_workspace : BufferId::workspace;
      const bool on_host = builder_.graph().mode == Mode::streamed;
      const BufferId buffer = on_host ? BufferId::host_workspace : on_device;
      Bytes& room = on_host ? resources.host_workspace : resources.workspace.at(workspace_number(buffer));
      room = std::max(room, round.receive_buffer_bytes());
      round.follows_at_once = !under_way.empty();
      const std::span<const Holder> leaving = take(from, round.sends.size());
      const std::span<const Holder> arriving = take(to, round.receives.size());
      const PlacedExchange placed = builder_.add_exchange(std::move(round), buffer, buffer);
      builder_.add_pack(placed, piecewise_.buffer_id(), leaving);
      builder_.add_sends(placed);
      under_way.emplace_back(placed, arriving);
      if (i > 0 || !overlaps) finish_oldest();
    }
    if (overlaps) finish_oldest();
  }

  GraphBuilder& builder_;
  PiecewisePlanner piecewise_;
  /// One of so many rounds fits the workspace.
  Index rounds_in_workspace_;
  bool may_overlap_;
  /// See Pipeline::summing_rounds.
  bool sums_;
  /// For the present exchange.
  Index rounds_ = 1;
};

}  // namespace

Element widest_element(const Pipeline& pipeline) {
  for (const Stage& stage : pipeline.stages) {
    for (const Pass& pass : stage.passes) {
      if (is_complex(pass.target.element)) return pass.target.element;
    }
  }
  return pipeline.stages.front().form.element;
}

void add_rounds(GraphBuilder& graph_builder, const Pipeline& pipeline, const Candidate& candidate,
                Bytes share) {
  const Index least_rounds =
      candidate.mode == Mode::streamed ? overlapping_pieces(share, graph_builder.limits()) : 1;
  const Index wanted =
      (candidate.mode == Mode::fast ? 1 : candidate.divisor) * std::max<Index>(1, pipeline.summing_rounds);
  RoundsBuilder builder(graph_builder, candidate.piece_bytes(share), widest_element(pipeline),
                        std::clamp(wanted, least_rounds, kMostRounds),
                        candidate.mode == Mode::lean && candidate.spends_on_overlap,
                        pipeline.summing_rounds > 0);
  for (std::size_t i = 0; i < pipeline.reshapes.size(); ++i) {
    builder.transform(pipeline.stages[i].passes);
    builder.cross(pipeline.reshapes[i], pipeline.stages[i], pipeline.stages[i + 1]);
  }
  const Stage& last = pipeline.stages.back();
  builder.transform(last.passes.empty() && !builder.has_started() ? std::vector{copy_pass(last.form)}
                                                                  : last.passes);
  builder.finish();
}

}  // namespace weft
