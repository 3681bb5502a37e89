#include "dist/tuning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/digest.hpp"
#include "device/kernel_cache.hpp"
#include "dist/cost.hpp"
#include "local/filter/settings.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/tuning_file.hpp"

namespace weft {
namespace {

constexpr std::size_t kDecompositionsTried = 4;
constexpr int kRounds = 3;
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
  return fmt::format("{} {} {}; {} ranks; {} {}; grid {}; transport {}; nodes and boxes {}",
                     problem.filter ? describe(*problem.filter) : describe(problem.transform),
                     name_of(problem.transform.element), name_of(problem.placement), topology.ranks(),
                     name_of(device.info().backend), device.info().name,
                     request.grid ? format_grid(*request.grid) : "any",
                     request.transport ? name_of(*request.transport) : "any", digest(layout));
}

// False if `work` does not fit, or its transport is not there. Planning throws these on all ranks alike.
bool is_possible(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const UsageError&) {
    return false;
  } catch (const MemoryError&) {
    return false;
  }
}

AnyArray zeros(const Device& device, Element element, Index size) {
  AnyArray array(device, element, size);
  const std::vector<std::byte> some(std::min(16_MiB, size * bytes_of(element)));
  for (Index done = 0; done < size; done += std::ssize(some) / bytes_of(element))
    array.upload_bytes(std::span(some).first(std::min(std::ssize(some), (size - done) * bytes_of(element))),
                       done);
  return array;
}

// The arrays are the tuner's own, so that the caller's stay as they are.
double best_round_trip(const Device& device, const Communicator& world, const Problem& problem,
                       detail::Job& job) {
  const Signature& signature = job.graph().signature;
  const bool in_place = signature.placement == Placement::in_place;
  const auto array_of = [&](Element element, Bytes bytes) {
    return together(world, [&] { return zeros(device, element, bytes / bytes_of(element)); });
  };
  AnyArray first =
      array_of(signature.input.form.element, in_place ? signature.capacity() : signature.input.bytes());
  AnyArray second = array_of(signature.output.form.element, in_place ? 0 : signature.output.bytes());
  const View output = in_place ? first.view().as(signature.output.form.element) : second.view();
  std::optional<FilterSettings> settings;
  std::optional<AnyArray> multiplier;
  if (const auto& design = problem.filter) {
    settings.emplace(driver_of(device), *design, job.graph().output_box);
    multiplier = array_of(design->multiplier_element(), design->multiplier_bytes(job.graph().output_box));
    if (design->response.formula.empty()) settings->set_array(multiplier->view());
  }
  const auto call = [&](Direction direction, const View& source, const View& target) {
    if (!settings) return job.call(direction, {}, source, target);
    job.call_with(direction, [&] { return settings->check_call(signature, direction, {}, source, target); });
  };

  job.accept_calls(CallOrder::of(world.handle()));
  double best = kNever;
  for (int round = 0; round < kRounds; ++round) {
    world.barrier();
    const double start = MPI_Wtime();
    call(Direction::forward, first.view(), output);
    call(Direction::inverse, output, first.view());
    together(world, [&] { job.synchronize({}); });
    best = std::min(best, std::ranges::max(world.gather(MPI_Wtime() - start)));
  }
  return best;
}

Request narrowed(Request request, const Choice& choice) {
  request.transport = choice.transport;
  request.decomposition = choice.decomposition;
  request.uses_alltoallv = choice.uses_alltoallv;
  return request;
}

// First the decompositions on the default transport, then the other transports on the best of those.
std::optional<Choice> time_candidates(const Device& device, CallOrder* order, const Communicator& world,
                                      Request request, const Topology& topology, Bytes arrays) {
  MemoryTerms& terms = request.terms;
  if (terms.arrays_allocated && terms.memory_budget) *terms.memory_budget -= arrays;
  terms.arrays_allocated = false;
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
  for (const Decomposition& each : rank_decompositions(request.problem, topology, request.grid)) {
    const bool repeats_slabs = each.grid.p == 1 && each.grid.q > 1;
    const bool is_new =
        request.grid ||
        (!repeats_slabs && std::ranges::find(tried, each.grid, &Decomposition::grid) == tried.end());
    if (is_new && tried.size() < kDecompositionsTried) tried.push_back(each);
  }
  for (const Decomposition& each : tried) consider({request.transport, describe(each)});
  if (!winner) return winner;
  const std::string decomposition = winner->decomposition;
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

// `job` is the one that the cost model chose.
detail::JobHandle tuned(const Device& device, CallOrder* order, const Communicator& world, Request request,
                        detail::JobHandle job) {
  const Topology topology = job->topology();
  const Bytes arrays = job->graph().memory.arrays;
  request.problem.placement = job->graph().signature.placement;
  request.preferred_placements.clear();
  request.terms.may_stream = false;
  job.reset();
  const std::string subject = subject_of(device, request, topology);
  const auto start = [&](const Choice& choice, const std::string& note) {
    detail::JobHandle started = detail::Job::start(device, order, world, narrowed(request, choice));
    started->add_to_report("tuning: " + note);
    return started;
  };

  const Choice known =
      shared_choice(world, world.rank() == 0 ? recall_tuning(cache_folder(), subject) : std::nullopt);
  // What won once may not fit, or not be there, today.
  if (!known.decomposition.empty() && is_possible([&] { job = start(known, "remembered"); })) return job;

  const std::optional<Choice> winner = time_candidates(device, order, world, request, topology, arrays);
  if (!winner) return start({request.transport}, "none, since there is no memory for arrays to time with");
  if (world.rank() == 0) remember_tuning(cache_folder(), subject, *winner);
  return start(*winner, "timed now");
}

}  // namespace

detail::JobHandle start_job(const Device& device, MPI_Comm comm, const Communicator& world,
                            const Request& request) {
  const std::shared_ptr<CallOrder> order = CallOrder::of(comm);
  detail::JobHandle job = detail::Job::start(device, order.get(), world, request);
  if (request.tune && job->graph().mode != Mode::streamed)
    job = tuned(device, order.get(), world, request, std::move(job));
  job->accept_calls(order);
  return job;
}

}  // namespace weft
