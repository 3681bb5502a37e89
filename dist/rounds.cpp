#include "dist/rounds.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "local/sweep/sweep_planner.hpp"

namespace weft {
namespace {

// Shorter runs waste too much of each access to memory.
constexpr Index kGoodRun = 32;

int axis_count(const Shape& shape) { return static_cast<int>(shape.size()); }

Index elements_after(const Shape& shape, int axis) {
  return product(Shape(shape.begin() + axis + 1, shape.end()));
}

// How far up the source must lie, so that what arrives from the bottom never reaches what has yet to leave.
Bytes head_start(const std::vector<Exchange>& rounds) {
  Bytes needed = 0;
  Bytes gained = 0;
  for (std::size_t i = 0; i + 1 < rounds.size(); ++i) {
    gained += total_bytes(rounds[i].receives) - total_bytes(rounds[i].sends);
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
      offset += segment.range.bytes;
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
  RoundsBuilder(Schedule& schedule, Direction direction, const Limits& limits, Bytes piece_bytes,
                Index rounds)
      : schedule_(schedule),
        steps_(schedule.steps.at(index_of(direction))),
        sweeps_(schedule.inventory, schedule.signature, direction, limits, piece_bytes),
        rounds_(rounds) {}

  void transform(std::span<const Pass> passes) { add(sweeps_.transform(passes)); }
  void finish() { sweeps_.settle_spill(); }
  [[nodiscard]] bool has_started() const { return sweeps_.home() == Home::target; }

  void cross(const Crossing& crossing, Element element) {
    if (!has_started() || !crossing.turn) return side_by_side(crossing, element);

    const int outer = std::min(crossing.turn->joined, crossing.turn->cut);
    const int inner = std::max(crossing.turn->joined, crossing.turn->cut);
    const Shape& largest = crossing.largest_before;
    std::vector<int> bystanders = axes_between(inner + 1, axis_count(largest));
    if (elements_after(largest, inner) < kGoodRun * rounds_) {
      const std::vector<int> leading = axes_between(0, outer);
      bystanders.insert(bystanders.begin(), leading.begin(), leading.end());
    }
    const Cuts across = cut_along(largest, bystanders, rounds_);

    const bool joins_outer = outer == crossing.turn->joined;
    const Cuts along =
        cut_along(joins_outer ? largest : crossing.largest_after, axes_between(0, outer + 1), rounds_);
    const Index strips = elements_after(joins_outer ? crossing.largest_after : largest, outer);
    if (2 * across.count() > std::min(along.count(), strips))
      return by_bystanders(crossing, element, across, outer);
    by_rows(crossing, element, along, outer, joins_outer);
  }

 private:
  void add(const std::vector<LocalStep>& steps) {
    for (const LocalStep& step : steps)
      std::visit([&](const auto& each) { steps_.emplace_back(each); }, step);
  }

  // Nothing is overwritten, so each segment can be cut as suits it. Boxes of any shape leave no memory free
  // until all of one has left, so one that is in the target already moves out of the way, into the spill.
  void side_by_side(const Crossing& crossing, Element element) {
    const auto part = [&](const Box& box, Index round) {
      const Cuts cuts = cut_along(box.shape, axes_between(0, axis_count(box.shape)), rounds_);
      return round < cuts.count() ? cuts.piece(box, round) : whole(Shape(box.shape.size(), 0));
    };
    const Bytes after = crossing.after.size() * bytes_of(element);
    const Bytes lift = has_started() ? after : 0;
    add(sweeps_.shift({crossing.before.shape, element}, lift));
    relay(in_rounds(crossing.exchange, rounds_, part), {{crossing.before, lift}}, {{crossing.after}});
    sweeps_.rest(after);
  }

  // Cuts the axes that the transpose leaves alone. A strip of the trailing ones has the same places before
  // and after. Along the leading ones the rounds go up through memory, so a box that grows moves up first.
  void by_bystanders(const Crossing& crossing, Element element, const Cuts& cuts, int outer) {
    const Form before{crossing.before.shape, element};
    const Bytes after = crossing.after.size() * bytes_of(element);
    const bool goes_up = product(Shape(cuts.parts.begin(), cuts.parts.begin() + outer)) > 1;
    const Bytes lift = goes_up ? std::max<Bytes>(0, after - before.bytes()) : 0;
    add(sweeps_.shift(before, lift));
    relay(cut_exchange(crossing.exchange, cuts), {{crossing.before, lift}}, {{crossing.after}});
    sweeps_.rest(after);
  }

  // For want of such axes. The box in which the outer axis is cut goes row by row. The other box lies in the
  // order of the rounds meanwhile, and a sweep over strips of its columns sorts its rows.
  void by_rows(const Crossing& crossing, Element element, const Cuts& cuts, int outer, bool joins_outer) {
    std::vector<Exchange> rounds = cut_exchange(crossing.exchange, cuts);
    const Bytes lift = head_start(rounds);
    if (joins_outer) {
      const std::vector<Holder> arrived = in_turn(rounds, &Exchange::receives, 0);
      add(sweeps_.shift({crossing.before.shape, element}, lift));
      relay(std::move(rounds), {{crossing.before, lift}}, arrived);
      add(sweeps_.reorder(crossing.after, element, outer, arrived, {{crossing.after}}));
    } else {
      const Bytes row = std::max<Index>(1, elements_after(crossing.before.shape, outer)) * bytes_of(element);
      const std::vector<Holder> leaving = in_turn(rounds, &Exchange::sends, round_up(lift, row));
      add(sweeps_.reorder(crossing.before, element, outer, {{crossing.before}}, leaving));
      relay(std::move(rounds), leaving, {{crossing.after}});
    }
    sweeps_.rest(crossing.after.size() * bytes_of(element));
  }

  // Each end has one holder for all its segments, or one for each.
  void relay(std::vector<Exchange> rounds, const std::vector<Holder>& from, const std::vector<Holder>& to) {
    const auto take = [](const std::vector<Holder>& holders, std::size_t& next, std::size_t count) {
      std::vector<Holder> taken;
      while (taken.size() < count) taken.push_back(holders[next++ % holders.size()]);
      return taken;
    };
    std::size_t sent = 0;
    std::size_t received = 0;
    Relay relay;
    for (Exchange& exchange : rounds) {
      const std::size_t position = schedule_.exchanges.size();
      const Pack pack{take(from, sent, exchange.sends.size()), sweeps_.home()};
      const Home send = exchange.lands ? Home::workspace : Home::second_workspace;
      relay.rounds.push_back(
          {{position, ++number_, pack, 0, send, Home::workspace},
           {position, take(to, received, exchange.receives.size()), Home::workspace, Home::target}});
      make_room_for(exchange);
      schedule_.exchanges.push_back(std::move(exchange));
    }
    steps_.emplace_back(std::move(relay));
  }

  void make_room_for(const Exchange& exchange) {
    if (schedule_.mode == Mode::streamed) {
      schedule_.host_relay_bytes =
          std::max(schedule_.host_relay_bytes, exchange.receive_bytes + exchange.send_bytes);
    } else {
      schedule_.inventory.make_room_for(exchange.lands
                                            ? std::array{exchange.landing_bytes(), Bytes{0}}
                                            : std::array{exchange.receive_bytes, exchange.send_bytes});
    }
  }

  Schedule& schedule_;
  std::vector<Step>& steps_;
  SweepPlanner sweeps_;
  Index rounds_;
  int number_ = 0;
};

}  // namespace

void add_rounds(Schedule& schedule, const Itinerary& itinerary, Direction direction, const Limits& limits,
                const Way& way, Bytes share) {
  const Index least_rounds = way.mode == Mode::streamed ? overlapping_pieces(share, limits) : 1;
  RoundsBuilder builder(schedule, direction, limits, way.piece_bytes(share),
                        std::clamp(way.divisor, least_rounds, kMostRounds));
  for (std::size_t i = 0; i < itinerary.crossings.size(); ++i) {
    builder.transform(itinerary.legs[i].passes);
    builder.cross(itinerary.crossings[i], itinerary.legs[i + 1].form.element);
  }
  const Leg& last = itinerary.legs.back();
  builder.transform(last.passes.empty() && !builder.has_started() ? std::vector{copy_pass(last.form)}
                                                                  : last.passes);
  builder.finish();
}

}  // namespace weft
