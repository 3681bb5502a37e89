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
#include "transpose/peer_group.hpp"

namespace weft {
namespace {

Schedule blank_schedule(const Problem& problem, std::string_view noun, Box input, Box output,
                        const Candidate& candidate) {
  const Transform& transform = problem.transform;
  const Signature signature{.placement = problem.placement,
                            .input = operand_of({input.shape, transform.element}, {}, "input"),
                            .output = operand_of({output.shape, output_element(transform)}, {}, "output"),
                            .needs_complex_alignment = is_complex(output_element(transform)),
                            .residence = candidate.residence()};
  return {.title = describe(transform) + ' ' + std::string(noun),
          .mode = candidate.mode,
          .input_box = std::move(input),
          .output_box = std::move(output),
          .signature = signature,
          .resources = {.precision = real_of(transform.element)}};
}

// The stage's last step becomes the exchange's producer.
Transpose take_producer(std::vector<Step>& steps, const Stage& stage, const PlacedStage& placed,
                        const Reshape& reshape, BufferId receive) {
  Transpose transpose{0, 0, {}, 0, placed.end, receive};
  if (stage.packs) {
    transpose.producer =
        Pack{std::vector(reshape.exchange.sends.size(), Holder{reshape.before}), placed.before_packing};
  } else if (!placed.passes.empty() && reshape.before.size() > 0) {
    transpose.producer = std::get<RunPass>(steps.back());
    steps.pop_back();
    const PlacedPass& last = placed.passes.back();
    // A copy that the buffer plan has added may run through the axes in another order than the chunks do.
    const int slowest = slowest_batch_axis(last.pass);
    if (reshape.chunk_axis == slowest && !(stage.receives_early && last.from == receive))
      transpose.overlapped_rows = reshape.before.shape[slowest];
  }
  return transpose;
}

constexpr Bytes kAnyBytes = std::numeric_limits<Bytes>::max();

// What a buffer plan may do to keep its workspace small.
struct WorkspaceLimits {
  bool may_overflow = true;
  /// Past this, a second workspace is worth a copy pass.
  Bytes most_without_copy = kAnyBytes;
  /// Past this, the overflow buffer goes to the host.
  Bytes most_on_device = kAnyBytes;
};

void add_whole_steps(Schedule& schedule, const Pipeline& pipeline, Direction direction, const Limits& limits,
                     const WorkspaceLimits& workspace_limits) {
  ArrayConstraints constraints = schedule.signature.constraints(direction);
  constraints.may_overflow = workspace_limits.may_overflow;
  constraints.most_workspace = workspace_limits.most_without_copy;
  BufferPlan buffer_plan = plan_buffers(pipeline.stages, constraints);
  buffer_plan.overflow.settle(buffer_plan.workspace[0], workspace_limits.most_on_device);
  schedule.resources.make_room_for(buffer_plan);
  schedule.resources.overflows.at(index_of(direction)) = buffer_plan.overflow;
  std::vector<Step>& steps = schedule.steps.at(index_of(direction));
  for (std::size_t i = 0; i < buffer_plan.stages.size(); ++i) {
    const PlacedStage& stage = buffer_plan.stages[i];
    if (pipeline.stages[i].unpacks) {
      const Reshape& reshape = pipeline.reshapes[i - 1];
      steps.emplace_back(Unpack{schedule.exchanges.size() - 1,
                                std::vector(reshape.exchange.receives.size(), Holder{reshape.after}),
                                stage.start, stage.after_unpacking});
    }
    // A pass that runs chunk by chunk runs alone.
    const std::span passes(stage.passes);
    const bool is_chunked =
        !passes.empty() && i < pipeline.reshapes.size() && pipeline.reshapes[i].chunk_axis;
    const std::size_t whole = passes.size() - (is_chunked ? 1 : 0);
    for (const std::size_t pass : schedule.resources.add_passes(passes.first(whole), limits))
      steps.emplace_back(RunPass{pass});
    if (is_chunked && passes.back().pass.source.bytes() > 0)
      steps.emplace_back(RunPass{schedule.resources.add_pass(passes.back(), limits)});
    if (i + 1 == buffer_plan.stages.size()) break;
    Transpose transpose = take_producer(steps, pipeline.stages[i], stage, pipeline.reshapes[i],
                                        buffer_plan.stages[i + 1].start);
    transpose.exchange = schedule.exchanges.size();
    transpose.number = static_cast<int>(i) + 1;
    schedule.exchanges.push_back(pipeline.reshapes[i].exchange);
    steps.emplace_back(std::move(transpose));
  }
}

bool touches(const Schedule& schedule, const Step& step, BufferId buffer_id) {
  const auto by_pass = [&](const RunPass& run) {
    return std::ranges::any_of(schedule.resources.run_with(run.pass), [&](const PassStep& each) {
      return each.placed.from == buffer_id || each.placed.to == buffer_id;
    });
  };
  return std::visit(
      Overloaded{by_pass,
                 [&](const Unpack& unpack) { return unpack.from == buffer_id || unpack.to == buffer_id; },
                 [](const ClearToSend&) { return false; }, [](const RunPiecewise&) { return true; },
                 [](const ExchangeInRounds&) { return true; },
                 [&](const Transpose& transpose) {
                   const auto* run = std::get_if<RunPass>(&transpose.producer);
                   const auto* pack = std::get_if<Pack>(&transpose.producer);
                   return transpose.send == buffer_id || transpose.receive == buffer_id ||
                          (run != nullptr && by_pass(*run)) || (pack != nullptr && pack->from == buffer_id);
                 }},
      step);
}

// For each exchange of a call, how many steps must be done before its receive buffer, and those before it,
// are free.
std::vector<std::size_t> steps_until_free(const Schedule& schedule, const std::vector<Step>& steps) {
  std::vector<std::size_t> counts;
  std::size_t count = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto* transpose = std::get_if<Transpose>(&steps[i]);
    if (transpose == nullptr) continue;
    const Exchange& exchange = schedule.exchanges[transpose->exchange];
    // An exchange whose segments are copied gives its own clear-to-send, after its own pass.
    if (exchange.has_direct_segments && !exchange.stores) count = i + 1;
    for (std::size_t before = count; before < i && exchange.has_direct_segments; ++before) {
      if (touches(schedule, steps[before], transpose->receive)) count = before + 1;
    }
    counts.push_back(count);
  }
  return counts;
}

// Peers get their clear-to-send as early as can be, mostly by the call before, so that they need not wait.
// But between calls a shared workspace may be another plan's. Exchanges in rounds give their own.
void add_clearances(Schedule& schedule, std::span<const Direction> directions, const Candidate& candidate) {
  if (candidate.mode != Mode::fast ||
      std::ranges::none_of(schedule.exchanges, &Exchange::has_direct_segments))
    return;
  schedule.cleared_at_end = candidate.shares_workspace ? 0 : static_cast<int>(schedule.exchanges.size());
  for (const Direction direction : directions) {
    const auto free_at_once =
        std::ranges::count(steps_until_free(schedule, schedule.steps.at(index_of(direction))), 0);
    schedule.cleared_at_end = std::min(schedule.cleared_at_end, static_cast<int>(free_at_once));
  }
  for (std::vector<Step>& steps : schedule.steps) {
    const std::vector<std::size_t> counts = steps_until_free(schedule, steps);
    for (auto number = static_cast<int>(counts.size()); number > schedule.cleared_at_end; --number) {
      steps.emplace(steps.begin() + static_cast<std::ptrdiff_t>(counts[number - 1]), ClearToSend{number});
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
      bytes += exchange.group.size * Bytes{sizeof(Bytes)};
    }
  });
  return bytes;
}

void count_memory(Schedule& schedule, const Topology& topology, int rank, const Limits& limits) {
  MemoryUse& use = schedule.memory = memory_of(schedule.signature, schedule.resources, limits);
  use.host_workspace += schedule.host_exchange_bytes;
  if (schedule.mode == Mode::streamed) return;
  use.tables += exchange_tables(schedule);
  const Index neighbours = std::ranges::count(topology.peer_group_of, topology.peer_group_of[rank]);
  if (neighbours > 1) use.tables += PeerGroup::flag_bytes(neighbours);
  if (!topology.has_messages()) return;
  if (topology.message_transport == Transport::mpi)
    use.pinned_host += staged_pinned_bytes(schedule.exchanges);
  std::vector<ProcessGroup> groups;
  for (const Exchange& exchange : schedule.exchanges) {
    if (exchange.needs_messages && std::ranges::find(groups, exchange.group) == groups.end())
      groups.push_back(exchange.group);
  }
  const TransportTraits traits = traits_of(topology.message_transport);
  for (const ProcessGroup& group : groups) {
    use.reserve += traits.reserve_per_group;
    if (traits.warms_up) use.tables += warm_up_bytes(group);
  }
}

void add_direction(Schedule& schedule, const Pipeline& pipeline, Direction direction, const Limits& limits,
                   const Topology& topology, const Candidate& candidate, Bytes share,
                   const WorkspaceLimits& workspace_limits = {}) {
  Limits adapted = candidate.adapt(limits, share);
  // The number of rounds depends on it, and must be the same on all ranks.
  adapted.least_chunk = topology.least_chunk;
  candidate.mode == Mode::fast ? add_whole_steps(schedule, pipeline, direction, adapted, workspace_limits)
                               : add_rounds(schedule, pipeline, direction, adapted, candidate, share);
}

// Pencils over peers keep two workspaces, since a pass then reads one while peers store into the other.
Bytes most_fast_workspace(const Decomposition& decomposition, const Pipeline& pipeline, Bytes share) {
  if (std::ranges::none_of(pipeline.reshapes,
                           [](const Reshape& each) { return each.exchange.has_direct_segments; }))
    return share;
  return std::max(share, kLeastSharedBuffer) * (decomposition.stages.size() > 2 ? 2 : 1);
}

// The directions share their buffers. So an overflow buffer in one saves nothing if the other takes a second
// workspace, and two that are each within the bound may be past it together.
Schedule with_least_workspace(WorkspaceLimits workspace_limits,
                              const std::function<Schedule(const WorkspaceLimits&)>& with_steps) {
  Schedule schedule = with_steps(workspace_limits);
  if (schedule.mode != Mode::fast || schedule.resources.workspace[1] == 0) return schedule;
  if (std::ranges::any_of(schedule.resources.overflows, &Overflow::bytes))
    schedule = with_steps({false, workspace_limits.most_without_copy});
  const auto [first, second] = schedule.resources.workspace;
  if (first + second <= workspace_limits.most_on_device) return schedule;
  workspace_limits.most_without_copy = 0;
  return with_steps(workspace_limits);
}

}  // namespace

Bytes largest_share(const Problem& problem, const Decomposition& decomposition) {
  Index largest = 0;
  for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage)
    largest = std::max(largest, decomposition.box(output_shape(problem.transform), stage, 0).size());
  return largest * bytes_of(output_element(problem.transform));
}

Schedule make_schedule(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                       int rank, const Limits& limits, const Candidate& candidate) {
  const Bytes share = largest_share(problem, decomposition);
  Schedule blank = blank_schedule(problem, "transform", input_box(problem, decomposition, rank),
                                  output_box(problem, decomposition, rank), candidate);
  blank.decomposition = decomposition;
  std::vector<Pipeline> pipelines;
  for (const Direction direction : kDirections)
    pipelines.push_back(
        transform_pipeline(problem, decomposition, topology, rank, direction, candidate.mode));
  const auto with_steps = [&](const WorkspaceLimits& workspace_limits) {
    Schedule schedule = blank;
    for (const Direction direction : kDirections)
      add_direction(schedule, pipelines[index_of(direction)], direction, limits, topology, candidate, share,
                    workspace_limits);
    return schedule;
  };
  const Bytes most =
      most_fast_workspace(decomposition, pipelines.front(), std::max(share, blank.signature.capacity()));
  Schedule schedule = with_least_workspace({true, most, most}, with_steps);
  add_clearances(schedule, kDirections, candidate);
  count_memory(schedule, topology, rank, limits);
  return schedule;
}

Schedule make_redistribution_schedule(const Problem& problem, const Topology& topology, int rank,
                                      const Limits& limits, const Candidate& candidate) {
  Schedule schedule = blank_schedule(problem, "redistribution", problem.input_boxes[rank],
                                     problem.output_boxes[rank], candidate);
  add_direction(schedule, redistribution_pipeline(problem, topology, rank), Direction::forward, limits,
                topology, candidate, schedule.signature.capacity());
  add_clearances(schedule, std::span(kDirections).first(1), candidate);
  count_memory(schedule, topology, rank, limits);
  return schedule;
}

Schedule make_filter_schedule(const FilterDesign& design, const Problem& problem,
                              const Decomposition& decomposition, const Topology& topology, int rank,
                              const Limits& device_limits, const Candidate& candidate) {
  const Limits limits = candidate.adapt(device_limits, 0);
  const Box spectrum =
      decomposition.box(output_shape(design.padded()), decomposition.stages.size() - 1, rank);
  const auto with_steps = [&](const WorkspaceLimits& workspace_limits) {
    Schedule schedule = blank_schedule(problem, "", input_box(problem, decomposition, rank),
                                       without_batches(design, spectrum), candidate);
    schedule.title = describe(design);
    schedule.calls = kFilterCalls;
    schedule.decomposition = decomposition;
    schedule.signature.output = schedule.signature.input;
    for (const Direction direction : {kApply, kAdjoint}) {
      const FilterPasses passes(design, direction, limits);
      add_whole_steps(schedule, filter_pipeline(problem, decomposition, topology, rank, passes), direction,
                      limits, workspace_limits);
    }
    return schedule;
  };
  Schedule schedule = with_least_workspace({}, with_steps);
  add_clearances(schedule, kDirections, candidate);
  count_memory(schedule, topology, rank, limits);
  schedule.memory.arrays += design.multiplier_bytes(schedule.output_box);
  return schedule;
}

}  // namespace weft
