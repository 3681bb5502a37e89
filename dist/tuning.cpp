#include "dist/tuning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/digest.hpp"
#include "device/kernel_cache.hpp"
#include "dist/cost.hpp"
#include "graph/tilings.hpp"
#include "graph/trial_arrays.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/tuning_file.hpp"

namespace weft {
namespace {

constexpr std::size_t kDecompositionsTried = 4;
constexpr double kNever = std::numeric_limits<double>::infinity();

std::string subject_of(const Device& device, const Request& request, const Topology& topology) {
  const Problem& problem = request.problem;
  std::string layout = fmt::format("{} {}", fmt::join(topology.node_of, ","), problem.output_like_input);
  for (const auto* boxes : {&problem.input_boxes, &problem.output_boxes}) {
    for (const Box& box : *boxes)
      layout += fmt::format(" {}+{}", format_shape(box.start), format_shape(box.shape));
    layout += ';';
  }
  if (!problem.whole_axes.empty()) layout += fmt::format(" whole {}", fmt::join(problem.whole_axes, ","));
  if (problem.tolerance) layout += fmt::format(" tolerance {}", *problem.tolerance);
  if (!problem.ghosts.empty()) layout += " ghosts " + format_shape(problem.ghosts);
  if (problem.formulas) layout += " formulas " + problem.formulas->summary;
  return fmt::format("{} {} {}; {} ranks; {} {}; grid {}; transport {}; nodes and boxes {}",
                     problem.filter ? describe(*problem.filter) : describe(problem.transform),
                     name_of(problem.transform.element), name_of(problem.placement), topology.ranks(),
                     name_of(device.info().backend), device.info().name,
                     request.grid ? format_grid(*request.grid) : "any",
                     request.transport ? name_of(*request.transport) : "any", digest(layout));
}

double best_round_trip(const Device& device, const Communicator& world, const Problem& problem,
                       detail::Job& job) {
  std::optional<TrialArrays> arrays;
  together(world, [&] { arrays.emplace(device, job.graph(), problem.filter); });
  job.accept_calls(CallOrder::of(world.handle()));
  return best_time([&] {
    world.barrier();
    const double start = MPI_Wtime();
    for (const Direction direction : kDirections)
      job.call_with(direction, [&] { return arrays->call(direction); });
    together(world, [&] { job.synchronize({}); });
    return std::ranges::max(world.gather(MPI_Wtime() - start));
  });
}

// The tuner's own arrays count beside any that exist.
Request for_trials(Request request, Bytes arrays) {
  MemoryTerms& terms = request.terms;
  if (terms.arrays_allocated && terms.memory_budget) *terms.memory_budget -= arrays;
  terms.arrays_allocated = false;
  return request;
}

Request narrowed(Request request, const Choice& choice) {
  request.transport = choice.transport;
  request.decomposition = choice.decomposition;
  request.uses_alltoallv = choice.uses_alltoallv;
  return request;
}

// First the decompositions on the default transport, then the other transports on the best of those.
std::optional<Choice> time_candidates(const Device& device, CallOrder* order, const Communicator& world,
                                      const Request& request, const Topology& topology) {
  std::optional<Choice> winner;
  double shortest = kNever;
  const auto consider = [&](const Choice& choice) {
    double seconds = kNever;
    is_possible([&] {
      seconds = best_round_trip(device, world, request.problem,
                                *detail::Job::start(device, order, world, narrowed(request, choice)));
    });
    if (seconds < shortest) {
      shortest = seconds;
      winner = choice;
    }
  };
  // Grids differ more than orders of axes do, so without a given grid only each one's best order is tried.
  std::vector<Decomposition> tried;
  const std::vector<Decomposition> ranked =
      rank_decompositions(request.problem, topology, request.grid, typical_machine(topology));
  for (const Decomposition& each : ranked) {
    const bool repeats_slabs = !request.grid && each.grid.p == 1 && each.grid.q > 1;
    const bool is_new = !repeats_slabs && std::ranges::none_of(tried, [&](const Decomposition& other) {
      return other.grid == each.grid && (!request.grid || other.stages == each.stages);
    });
    if (is_new && tried.size() < kDecompositionsTried) tried.push_back(each);
  }
  for (const Decomposition& each : tried) consider({request.transport, describe(each)});
  if (!winner) return winner;
  Decomposition best =
      *std::ranges::find(tried, winner->decomposition, [](const auto& each) { return describe(each); });
  if (may_copy_between_peers(best, topology)) {
    best.copies_between_peers = !best.copies_between_peers;
    consider({request.transport, describe(best)});
    best.copies_between_peers = false;
  }
  const std::string decomposition = describe(best);
  for (const Transport other : {Transport::nccl, Transport::mpi_device, Transport::mpi}) {
    if (!request.transport && other != topology.transport()) consider({other, decomposition});
  }
  // Some MPIs have an all-to-all that knows their network.
  const bool has_nodes = std::ranges::max(topology.node_of) > 0;
  if (has_nodes && topology.message_transport == Transport::mpi)
    consider({request.transport, decomposition, true});
  if (has_nodes && !request.transport && !topology.is_staged())
    consider({Transport::mpi, decomposition, true});
  return winner;
}

std::optional<std::string> time_tilings(const Device& device, CallOrder* order, const Communicator& world,
                                        const Request& request) {
  std::set<std::string> timed;
  return fastest_tiling(limits_of(device), [&](const Limits& limits) {
    double seconds = kNever;
    is_possible([&] {
      const detail::JobHandle job = detail::Job::start(with_limits(device, limits), order, world, request);
      if (!world.all(!timed.insert(job->report()).second))
        seconds = best_round_trip(device, world, request.problem, *job);
    });
    return seconds;
  });
}

// `job` is the one that the cost model chose.
detail::JobHandle tuned(const Device& device, CallOrder* order, const Communicator& world, Request request,
                        detail::JobHandle job) {
  const Topology topology = job->topology();
  request.problem.placement = job->graph().signature.placement;
  request.preferred_placements.clear();
  request.terms.may_stream = false;
  const Request trial = for_trials(request, job->graph().memory.arrays);
  const Mode untuned_mode = job->graph().mode;
  job.reset();
  const bool is_first = world.rank() == 0;
  const std::string subject = subject_of(device, request, topology);
  const auto start = [&](const Choice& choice, std::string_view tiling, std::string_view origin) {
    const auto start_with = [&](std::string_view changes) {
      job.reset();
      job = detail::Job::start(with_limits(device, with_tiling(limits_of(device), changes)), order, world,
                               narrowed(request, choice));
    };
    start_with(tiling);
    // A tiling that won under another budget is not worth a slower mode.
    if (tiling != kDefaultTiling && job->graph().mode != untuned_mode) start_with(tiling = kDefaultTiling);
    job->add_to_report(describe_tuning(origin, tiling));
  };
  // A file of the first release has no tiling beside it, so each part is remembered by itself.
  const auto tiling_for = [&](const Choice& choice, bool is_known) {
    std::string known = world.broadcast(is_first && is_known ? recall_tiling(subject).value_or("") : "", 0);
    if (!known.empty()) return known;
    const std::optional<std::string> winner = time_tilings(device, order, world, narrowed(trial, choice));
    if (winner && is_first) remember_tiling(subject, *winner);
    return winner.value_or(std::string(kDefaultTiling));
  };

  const Choice known = shared_choice(world, is_first ? recall_tuning(cache_folder(), subject) : std::nullopt);
  // What won once may not fit, or not be there, today.
  if (!known.decomposition.empty() &&
      is_possible([&] { start(known, tiling_for(known, true), kRemembered); }))
    return job;

  if (const std::optional<Choice> winner = time_candidates(device, order, world, trial, topology)) {
    if (is_first) remember_tuning(cache_folder(), subject, *winner);
    start(*winner, tiling_for(*winner, false), kTimedNow);
  } else {
    start({request.transport}, kDefaultTiling, kNotTimed);
  }
  return job;
}

}  // namespace

detail::JobHandle start_job(const Device& device, MPI_Comm comm, const Communicator& world,
                            const Request& request) {
  return start_job(device, CallOrder::of(comm), world, request);
}

detail::JobHandle start_job(const Device& device, const std::shared_ptr<CallOrder>& order,
                            const Communicator& world, const Request& request) {
  detail::JobHandle job = detail::Job::start(device, order.get(), world, request);
  if (request.tune && job->graph().mode != Mode::streamed)
    job = tuned(device, order.get(), world, request, std::move(job));
  job->accept_calls(order);
  return job;
}

}  // namespace weft
