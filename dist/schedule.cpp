#include "dist/schedule.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/element.hpp"
#include "core/overloaded.hpp"
#include "core/text.hpp"
#include "device/box_copy.hpp"
#include "dist/rounds.hpp"
#include "local/filter/passes.hpp"
#include "transpose/island.hpp"

namespace weft {
namespace {

Schedule blank_schedule(const Problem& problem, std::string_view noun, Box input, Box output,
                        const Way& way) {
  const Transform& transform = problem.transform;
  const Signature signature{.placement = problem.placement,
                            .input = operand_of({input.shape, transform.element}, {}, "input"),
                            .output = operand_of({output.shape, output_element(transform)}, {}, "output"),
                            .needs_complex_alignment = is_complex(output_element(transform)),
                            .residence = way.residence()};
  return {.title = describe(transform) + ' ' + std::string(noun),
          .mode = way.mode,
          .input_box = std::move(input),
          .output_box = std::move(output),
          .signature = signature,
          .inventory = {.precision = real_of(transform.element)}};
}

// The leg's last step becomes the exchange's producer.
Transpose take_producer(std::vector<Step>& steps, const Leg& leg, const RoutedLeg& routed,
                        const Crossing& crossing, Home receive) {
  Transpose transpose{0, 0, {}, 0, routed.end, receive};
  if (leg.packs) {
    transpose.producer =
        Pack{std::vector(crossing.exchange.sends.size(), Holder{crossing.before}), routed.before_packing};
  } else if (!routed.passes.empty() && crossing.before.size() > 0) {
    transpose.producer = std::get<RunPass>(steps.back());
    steps.pop_back();
    const RoutedPass& last = routed.passes.back();
    // A copy that the route has added may run through the axes in another order than the chunks do.
    const int slowest = slowest_batch_axis(last.pass);
    if (crossing.chunk_axis == slowest && !(leg.receives_early && last.from == receive))
      transpose.overlapped_rows = crossing.before.shape[slowest];
  }
  return transpose;
}

constexpr Bytes kAnyBytes = std::numeric_limits<Bytes>::max();

// What a route may do to keep its workspace small.
struct Thrift {
  bool may_spill = true;
  /// Past this, a second workspace is worth a copy pass.
  Bytes most_without_copy = kAnyBytes;
  /// Past this, the spill goes to the host.
  Bytes most_on_device = kAnyBytes;
};

void add_whole_steps(Schedule& schedule, const Itinerary& itinerary, Direction direction,
                     const Limits& limits, const Thrift& thrift) {
  Lodging lodging = schedule.signature.lodging(direction);
  lodging.may_spill = thrift.may_spill;
  lodging.most_workspace = thrift.most_without_copy;
  Route route = find_route(itinerary.legs, lodging);
  route.spill.settle(route.workspace[0], thrift.most_on_device);
  schedule.inventory.make_room_for(route);
  schedule.inventory.spills.at(index_of(direction)) = route.spill;
  std::vector<Step>& steps = schedule.steps.at(index_of(direction));
  for (std::size_t i = 0; i < route.legs.size(); ++i) {
    const RoutedLeg& leg = route.legs[i];
    if (itinerary.legs[i].unpacks) {
      const Crossing& crossing = itinerary.crossings[i - 1];
      steps.emplace_back(Unpack{schedule.exchanges.size() - 1,
                                std::vector(crossing.exchange.receives.size(), Holder{crossing.after}),
                                leg.start, leg.after_unpacking});
    }
    // A pass that runs chunk by chunk runs alone.
    const std::span passes(leg.passes);
    const bool is_chunked =
        !passes.empty() && i < itinerary.crossings.size() && itinerary.crossings[i].chunk_axis;
    const std::size_t whole = passes.size() - (is_chunked ? 1 : 0);
    for (const std::size_t pass : schedule.inventory.add_passes(passes.first(whole), limits))
      steps.emplace_back(RunPass{pass});
    if (is_chunked && passes.back().pass.source.bytes() > 0)
      steps.emplace_back(RunPass{schedule.inventory.add_pass(passes.back(), limits)});
    if (i + 1 == route.legs.size()) break;
    Transpose transpose =
        take_producer(steps, itinerary.legs[i], leg, itinerary.crossings[i], route.legs[i + 1].start);
    transpose.exchange = schedule.exchanges.size();
    transpose.number = static_cast<int>(i) + 1;
    schedule.exchanges.push_back(itinerary.crossings[i].exchange);
    steps.emplace_back(std::move(transpose));
  }
}

bool touches(const Schedule& schedule, const Step& step, Home home) {
  const auto by_pass = [&](const RunPass& run) {
    return std::ranges::any_of(schedule.inventory.run_with(run.pass), [&](const PassStep& each) {
      return each.routed.from == home || each.routed.to == home;
    });
  };
  return std::visit(
      Overloaded{by_pass, [&](const Unpack& unpack) { return unpack.from == home || unpack.to == home; },
                 [](const Invite&) { return false; }, [](const RunSweep&) { return true; },
                 [](const Relay&) { return true; },
                 [&](const Transpose& transpose) {
                   const auto* run = std::get_if<RunPass>(&transpose.producer);
                   const auto* pack = std::get_if<Pack>(&transpose.producer);
                   return transpose.send == home || transpose.receive == home ||
                          (run != nullptr && by_pass(*run)) || (pack != nullptr && pack->from == home);
                 }},
      step);
}

// For each exchange of a call, how many steps must be done before its landing, and those before it, are free.
std::vector<std::size_t> steps_until_free(const Schedule& schedule, const std::vector<Step>& steps) {
  std::vector<std::size_t> counts;
  std::size_t count = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto* transpose = std::get_if<Transpose>(&steps[i]);
    if (transpose == nullptr) continue;
    const Exchange& exchange = schedule.exchanges[transpose->exchange];
    // One whose segments are copied invites for itself, after its own pass.
    if (exchange.lands && !exchange.stores) count = i + 1;
    for (std::size_t before = count; before < i && exchange.lands; ++before) {
      if (touches(schedule, steps[before], transpose->receive)) count = before + 1;
    }
    counts.push_back(count);
  }
  return counts;
}

// Peers are invited as early as can be, mostly by the call before, so that they need not wait. But between
// calls a shared workspace may be another plan's. Relays invite for themselves.
void add_invitations(Schedule& schedule, std::span<const Direction> directions, const Way& way) {
  if (way.mode != Mode::fast || std::ranges::none_of(schedule.exchanges, &Exchange::lands)) return;
  schedule.invited_at_end = way.shares_workspace ? 0 : static_cast<int>(schedule.exchanges.size());
  for (const Direction direction : directions) {
    const auto free_at_once =
        std::ranges::count(steps_until_free(schedule, schedule.steps.at(index_of(direction))), 0);
    schedule.invited_at_end = std::min(schedule.invited_at_end, static_cast<int>(free_at_once));
  }
  for (std::vector<Step>& steps : schedule.steps) {
    const std::vector<std::size_t> counts = steps_until_free(schedule, steps);
    for (auto number = static_cast<int>(counts.size()); number > schedule.invited_at_end; --number) {
      steps.emplace(steps.begin() + static_cast<std::ptrdiff_t>(counts[number - 1]), Invite{number});
    }
  }
}

Bytes exchange_tables(const Schedule& schedule) {
  Bytes bytes = 0;
  for_each_step<Unpack>(schedule.steps,
                        [&](const Unpack& unpack) { bytes += box_copy_table_bytes(unpack.holders.size()); });
  for_each_step<Transpose>(schedule.steps, [&](const Transpose& transpose) {
    const Exchange& exchange = schedule.exchanges[transpose.exchange];
    if (const auto* pack = std::get_if<Pack>(&transpose.producer)) {
      bytes += box_copy_table_bytes(pack->holders.size());
    } else if (exchange.stores) {
      bytes += exchange.circle.size * Bytes{sizeof(Bytes)};
    }
  });
  return bytes;
}

void count_memory(Schedule& schedule, const Wiring& wiring, int rank, const Limits& limits) {
  MemoryUse& use = schedule.memory = memory_of(schedule.signature, schedule.inventory, limits);
  use.host_workspace += schedule.host_relay_bytes;
  if (schedule.mode == Mode::streamed) return;
  use.tables += exchange_tables(schedule);
  const Index neighbours = std::ranges::count(wiring.island_of, wiring.island_of[rank]);
  if (neighbours > 1) use.tables += Island::board_bytes(neighbours);
  if (!wiring.has_messages()) return;
  if (wiring.courier == Transport::mpi) use.pinned_host += staged_pinned_bytes(schedule.exchanges);
  std::vector<Circle> circles;
  for (const Exchange& exchange : schedule.exchanges) {
    if (exchange.needs_courier && std::ranges::find(circles, exchange.circle) == circles.end())
      circles.push_back(exchange.circle);
  }
  const CourierTraits traits = traits_of(wiring.courier);
  for (const Circle& circle : circles) {
    use.reserve += traits.reserve_per_circle;
    if (traits.greets) use.tables += greeting_bytes(circle);
  }
}

void add_direction(Schedule& schedule, const Itinerary& itinerary, Direction direction, const Limits& limits,
                   const Wiring& wiring, const Way& way, Bytes share, const Thrift& thrift = {}) {
  Limits adapted = way.adapt(limits, share);
  // The number of rounds depends on it, and must be the same on all ranks.
  adapted.least_chunk = wiring.least_chunk;
  way.mode == Mode::fast ? add_whole_steps(schedule, itinerary, direction, adapted, thrift)
                         : add_rounds(schedule, itinerary, direction, adapted, way, share);
}

// Pencils over peers keep two workspaces, since a pass then reads one while peers store into the other.
Bytes most_fast_workspace(const Decomposition& decomposition, const Itinerary& itinerary, Bytes share) {
  if (std::ranges::none_of(itinerary.crossings, [](const Crossing& each) { return each.exchange.lands; }))
    return share;
  return std::max(share, kLeastSharedBuffer) * (decomposition.stages.size() > 2 ? 2 : 1);
}

// The directions share their buffers. So a spill in one saves nothing if the other takes a second workspace,
// and two that are each within the bound may be past it together.
Schedule thriftiest(Thrift thrift, const std::function<Schedule(const Thrift&)>& with_steps) {
  Schedule schedule = with_steps(thrift);
  if (schedule.mode != Mode::fast || schedule.inventory.workspace[1] == 0) return schedule;
  if (std::ranges::any_of(schedule.inventory.spills, &Spill::bytes))
    schedule = with_steps({false, thrift.most_without_copy});
  const auto [first, second] = schedule.inventory.workspace;
  if (first + second <= thrift.most_on_device) return schedule;
  thrift.most_without_copy = 0;
  return with_steps(thrift);
}

}  // namespace

Bytes largest_share(const Problem& problem, const Decomposition& decomposition) {
  Index largest = 0;
  for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage)
    largest = std::max(largest, decomposition.box(output_shape(problem.transform), stage, 0).size());
  return largest * bytes_of(output_element(problem.transform));
}

Schedule make_schedule(const Problem& problem, const Decomposition& decomposition, const Wiring& wiring,
                       int rank, const Limits& limits, const Way& way) {
  const Bytes share = largest_share(problem, decomposition);
  Schedule blank = blank_schedule(problem, "transform", input_box(problem, decomposition, rank),
                                  output_box(problem, decomposition, rank), way);
  blank.decomposition = decomposition;
  std::vector<Itinerary> itineraries;
  for (const Direction direction : kDirections)
    itineraries.push_back(transform_itinerary(problem, decomposition, wiring, rank, direction, way.mode));
  const auto with_steps = [&](const Thrift& thrift) {
    Schedule schedule = blank;
    for (const Direction direction : kDirections)
      add_direction(schedule, itineraries[index_of(direction)], direction, limits, wiring, way, share,
                    thrift);
    return schedule;
  };
  const Bytes most =
      most_fast_workspace(decomposition, itineraries.front(), std::max(share, blank.signature.capacity()));
  Schedule schedule = thriftiest({true, most, most}, with_steps);
  add_invitations(schedule, kDirections, way);
  count_memory(schedule, wiring, rank, limits);
  return schedule;
}

Schedule make_redistribution_schedule(const Problem& problem, const Wiring& wiring, int rank,
                                      const Limits& limits, const Way& way) {
  Schedule schedule =
      blank_schedule(problem, "redistribution", problem.input_boxes[rank], problem.output_boxes[rank], way);
  add_direction(schedule, redistribution_itinerary(problem, wiring, rank), Direction::forward, limits, wiring,
                way, schedule.signature.capacity());
  add_invitations(schedule, std::span(kDirections).first(1), way);
  count_memory(schedule, wiring, rank, limits);
  return schedule;
}

Schedule make_filter_schedule(const FilterDesign& design, const Problem& problem,
                              const Decomposition& decomposition, const Wiring& wiring, int rank,
                              const Limits& device_limits, const Way& way) {
  const Limits limits = way.adapt(device_limits, 0);
  const Box spectrum =
      decomposition.box(output_shape(design.padded()), decomposition.stages.size() - 1, rank);
  const auto with_steps = [&](const Thrift& thrift) {
    Schedule schedule = blank_schedule(problem, "", input_box(problem, decomposition, rank),
                                       without_batches(design, spectrum), way);
    schedule.title = describe(design);
    schedule.calls = kFilterCalls;
    schedule.decomposition = decomposition;
    schedule.signature.output = schedule.signature.input;
    for (const Direction direction : {kApply, kAdjoint}) {
      const FilterPasses passes(design, direction, limits);
      add_whole_steps(schedule, filter_itinerary(problem, decomposition, wiring, rank, passes), direction,
                      limits, thrift);
    }
    return schedule;
  };
  Schedule schedule = thriftiest({}, with_steps);
  add_invitations(schedule, kDirections, way);
  count_memory(schedule, wiring, rank, limits);
  schedule.memory.arrays += design.multiplier_bytes(schedule.output_box);
  return schedule;
}

}  // namespace weft
