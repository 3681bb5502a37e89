#include "dist/itinerary.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/filter/passes.hpp"

namespace weft {
namespace {

using BoxOf = std::function<Box(int rank)>;

BoxOf pencils_of(const Decomposition& decomposition, const Shape& shape, std::size_t stage) {
  return [&decomposition, shape, stage](int rank) { return decomposition.box(shape, stage, rank); };
}

Leg leg_holding(const Box& box, Element element) {
  return {.form = {box.shape, element}, .start = dense(box.shape), .end = dense(box.shape)};
}

// Adds crossings, each with the leg after it.
class Builder {
 public:
  Builder(const Problem& problem, const Wiring& wiring, int rank, const Box& first, Element element)
      : wiring_(wiring),
        rank_(rank),
        in_place_(problem.placement == Placement::in_place),
        itinerary_{.legs = {leg_holding(first, element)}} {}

  [[nodiscard]] Leg& leg() { return itinerary_.legs.back(); }
  [[nodiscard]] Itinerary finish() { return std::move(itinerary_); }

  /// Any boxes to any boxes, by a copy at each end.
  void reshape(const Shape& shape, const BoxOf& before, const BoxOf& after) {
    Leg next = leg_holding(after(rank_), element());
    const Exchange& exchange = cross(shape, {0, 1, wiring_.ranks()}, before, after, -1).exchange;
    leg().packs = exchange.send_bytes;
    next.unpacks = exchange.receive_bytes;
    itinerary_.legs.push_back(std::move(next));
  }

  /// Pencils to pencils: the last pass stores segments, and the next one loads them as they arrive.
  void transpose(const Shape& shape, const Turn& turn, const BoxOf& before, const BoxOf& after,
                 bool may_store = true) {
    // Messages can leave during the last pass if its slowest batch axis is the slowest in each of them too.
    const int slowest_batch = leg().passes.empty() ? 0 : slowest_batch_axis(leg().passes.back());
    // With another axis in front the pass could not work in place, and would take a second workspace.
    const bool can_lead = slowest_batch == 0 || !in_place_;
    const bool follows = chunks(shape, turn.circle) > 1 && can_lead && slowest_batch != turn.cut &&
                         slowest_batch + 1 < std::ssize(shape);
    const int leading = follows ? slowest_batch : 0;
    Leg next = leg_holding(after(rank_), element());
    Crossing& crossing = cross(shape, turn.circle, before, after, follows ? leading : -1, may_store);
    if (follows) crossing.chunk_axis = leading;
    crossing.turn = turn;
    crossing.largest_before = before(0).shape;
    crossing.largest_after = after(0).shape;
    leg().end =
        segmented(crossing.before.shape, turn.cut, turn.circle.size, leading, crossing.exchange.stores);
    leg().receives_early = follows && traits_of(wiring_.courier).receives_early;
    next.start = segmented(next.form.shape, turn.joined, turn.circle.size, leading);
    itinerary_.legs.push_back(std::move(next));
  }

 private:
  [[nodiscard]] Element element() {
    return leg().passes.empty() ? leg().form.element : leg().passes.back().target.element;
  }

  [[nodiscard]] int chunks(const Shape& shape, const Circle& circle) {
    if (!spans_islands(circle, wiring_.island_of)) return 1;
    return chunks_for(product(shape) / wiring_.ranks() * bytes_of(element()), circle.size,
                      wiring_.least_chunk);
  }

  Crossing& cross(const Shape& shape, const Circle& circle, const BoxOf& before, const BoxOf& after,
                  int chunk_axis, bool may_store = true) {
    Exchange exchange = make_exchange(
        {rank_, circle, before, after, bytes_of(element()), chunks(shape, circle), chunk_axis, may_store},
        wiring_.island_of);
    if (exchange.lands) (exchange.stores ? leg().landing : leg().berth) = exchange.landing_bytes();
    return itinerary_.crossings.emplace_back(Crossing{std::move(exchange), {}, before(rank_), after(rank_)});
  }

  const Wiring& wiring_;
  int rank_;
  bool in_place_;
  Itinerary itinerary_;
};

// One end of a transform.
struct Terminus {
  Shape shape;
  Element element;
  BoxOf callers;
  BoxOf pencils;
  bool reshapes;
};

struct Visit {
  std::size_t stage;
  bool transforms;
};

// The stages that a forward transform goes through.
std::vector<Visit> visits_of(const Decomposition& decomposition, bool turns_back) {
  std::vector<Visit> visits;
  for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage) visits.push_back({stage, true});
  while (turns_back && visits.back().stage > 0) visits.push_back({visits.back().stage - 1, false});
  return visits;
}

}  // namespace

Itinerary transform_itinerary(const Problem& problem, const Decomposition& decomposition,
                              const Wiring& wiring, int rank, Direction direction, Mode mode) {
  const Transform& transform = problem.transform;
  const Shape spectrum = output_shape(transform);
  const bool turns_back =
      mode != Mode::fast && problem.output_like_input && !reshapes_input(problem, decomposition);
  std::vector<Visit> visits = visits_of(decomposition, turns_back);
  const auto pencils = [&](const Shape& shape, std::size_t stage) {
    return pencils_of(decomposition, shape, stage);
  };
  Terminus from{transform.shape, transform.element,
                [&](int r) { return input_box(problem, decomposition, r); }, pencils(transform.shape, 0),
                reshapes_input(problem, decomposition)};
  Terminus to{spectrum, output_element(transform),
              [&](int r) { return output_box(problem, decomposition, r); },
              pencils(spectrum, visits.back().stage), !turns_back && reshapes_output(problem, decomposition)};
  if (direction == Direction::inverse) {
    std::swap(from, to);
    std::ranges::reverse(visits);
  }

  Builder builder(problem, wiring, rank, (from.reshapes ? from.callers : from.pencils)(rank), from.element);
  if (from.reshapes) builder.reshape(from.shape, from.callers, from.pencils);
  for (std::size_t i = 0; i < visits.size(); ++i) {
    const std::size_t stage = visits[i].stage;
    const std::vector<int> axes = visits[i].transforms
                                      ? decomposition.axes_of(stage, static_cast<int>(spectrum.size()))
                                      : std::vector<int>();
    if (i + 1 == visits.size()) {
      builder.leg().passes = passes_along(transform, direction, axes, builder.leg().form);
      builder.leg().end = dense(to.pencils(rank).shape);
      break;
    }
    const std::size_t next = visits[i + 1].stage;
    const Turn turn =
        turn_between(decomposition.grid, decomposition.stages[stage], decomposition.stages[next], rank);
    builder.leg().passes = passes_along(transform, direction, axes, builder.leg().form, turn.cut);
    // In place, an r2c moves the slabs into their one workspace, and peers cannot store there while a second
    // pass reads it.
    const std::vector<Pass>& passes = builder.leg().passes;
    const bool copies_to_peers = problem.placement == Placement::in_place &&
                                 decomposition.stages.size() == 2 && passes.size() > 1 &&
                                 passes.front().kind == Kind::r2c;
    builder.transpose(spectrum, turn, pencils(spectrum, stage), pencils(spectrum, next), !copies_to_peers);
  }
  if (to.reshapes) builder.reshape(to.shape, to.pencils, to.callers);

  Itinerary itinerary = builder.finish();
  const auto scaling = std::find_if(itinerary.legs.rbegin(), itinerary.legs.rend(),
                                    [](const Leg& leg) { return !leg.passes.empty(); });
  if (scaling != itinerary.legs.rend()) scaling->passes.back().scale = scale_of(transform, direction);
  return itinerary;
}

Itinerary filter_itinerary(const Problem& problem, const Decomposition& decomposition, const Wiring& wiring,
                           int rank, const FilterPasses& passes) {
  const Shape& shape = problem.input_shape();
  const std::size_t last = decomposition.stages.size() - 1;
  const auto axes_of = [&](std::size_t stage) {
    return decomposition.axes_of(stage, static_cast<int>(shape.size()));
  };
  const auto turn = [&](std::size_t from, std::size_t to) {
    return turn_between(decomposition.grid, decomposition.stages[from], decomposition.stages[to], rank);
  };
  const BoxOf callers = [&](int r) { return input_box(problem, decomposition, r); };
  const BoxOf first_pencils = pencils_of(decomposition, shape, 0);
  const bool reshapes = reshapes_input(problem, decomposition);

  Builder builder(problem, wiring, rank, (reshapes ? callers : first_pencils)(rank),
                  problem.transform.element);
  const auto transpose = [&](std::size_t from, std::size_t to) {
    const Shape crossing = shape_after(problem, decomposition, std::min(from, to));
    builder.transpose(crossing, turn(from, to), pencils_of(decomposition, crossing, from),
                      pencils_of(decomposition, crossing, to));
  };
  if (reshapes) builder.reshape(shape, callers, first_pencils);
  std::vector<std::vector<Pass>> forth;
  for (std::size_t stage = 0; stage < last; ++stage) {
    builder.leg().passes =
        forth.emplace_back(passes.forth(axes_of(stage), builder.leg().form, turn(stage, stage + 1).cut));
    transpose(stage, stage + 1);
  }
  builder.leg().passes = passes.around(axes_of(last), builder.leg().form);
  for (std::size_t stage = last; stage > 0; --stage) {
    transpose(stage, stage - 1);
    builder.leg().passes = passes.back(forth[stage - 1]);
  }
  builder.leg().end = dense(first_pencils(rank).shape);
  if (reshapes) builder.reshape(shape, first_pencils, callers);
  return builder.finish();
}

Itinerary redistribution_itinerary(const Problem& problem, const Wiring& wiring, int rank) {
  Builder builder(problem, wiring, rank, problem.input_boxes[rank], problem.transform.element);
  builder.reshape(
      problem.transform.shape, [&](int r) { return problem.input_boxes[r]; },
      [&](int r) { return problem.output_boxes[r]; });
  return builder.finish();
}

}  // namespace weft
