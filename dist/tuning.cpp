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
#include "dist/transform_job.hpp"
#include "dist/tuning_file.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

constexpr std::size_t kDecompositionsTried = 4;
constexpr int kRounds = 3;
// After one rank's fault the others' devices wait for ever.
constexpr std::chrono::minutes kPatience{2};
constexpr double kNever = std::numeric_limits<double>::infinity();

std::string subject_of(const Device& device, const Problem& problem, const Options& options,
                       const Topology& topology) {
  std::string layout = fmt::format("{} {}", fmt::join(topology.node_of, ","), problem.output_like_input);
  for (const auto* boxes : {&problem.input_boxes, &problem.output_boxes}) {
    for (const Box& box : *boxes)
      layout += fmt::format(" {}+{}", format_shape(box.start), format_shape(box.shape));
    layout += ';';
  }
  return fmt::format("{} {} {}; {} ranks; {} {}; grid {}; transport {}; nodes and boxes {}",
                     describe(problem.transform), name_of(problem.transform.element),
                     name_of(problem.placement), topology.ranks(), name_of(device.info().backend),
                     device.info().name, options.grid ? format_grid(*options.grid) : "any",
                     options.transport ? name_of(*options.transport) : "any", digest(layout));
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

// The arrays are the tuner's own, so that the caller's stay as they are.
double best_round_trip(const Device& device, const Communicator& world, detail::Job& job) {
  const Signature& signature = job.schedule().signature;
  const bool in_place = signature.placement == Placement::in_place;
  const auto array_for = [&](const Operand& operand) {
    const Element element = operand.form.element;
    AnyArray array(device, element, (in_place ? signature.capacity() : operand.bytes()) / bytes_of(element));
    const std::vector<std::byte> zeros(std::min(16_MiB, array.size() * bytes_of(element)));
    for (Index done = 0; done < array.size(); done += std::ssize(zeros) / bytes_of(element)) {
      array.upload_bytes(
          std::span(zeros).first(std::min(std::ssize(zeros), (array.size() - done) * bytes_of(element))),
          done);
    }
    return array;
  };
  AnyArray first = together(world, [&] { return array_for(signature.input); });
  AnyArray second =
      together(world, [&] { return in_place ? AnyArray(device, f32, 0) : array_for(signature.output); });
  const View output = in_place ? first.view().as(signature.output.form.element) : second.view();

  job.accept_calls(world.handle());
  double best = kNever;
  for (int round = 0; round < kRounds; ++round) {
    world.barrier();
    const double start = MPI_Wtime();
    job.call(Direction::forward, {}, first.view(), output);
    job.call(Direction::inverse, {}, output, first.view());
    together(world, [&] { job.synchronize(kPatience); });
    best = std::min(best, std::ranges::max(world.gather(MPI_Wtime() - start)));
  }
  return best;
}

// First the decompositions on the default transport, then the other transports on the best of those.
std::optional<Choice> time_candidates(const Device& device, const Communicator& world, const Problem& problem,
                                      Options options, const Topology& topology, Bytes arrays) {
  if (options.arrays_allocated && options.memory_budget) *options.memory_budget -= arrays;
  options.arrays_allocated = false;
  std::optional<Choice> winner;
  double shortest = kNever;
  const auto consider = [&](const Choice& choice) {
    double seconds = kNever;
    is_possible([&] {
      seconds = best_round_trip(device, world, *start_transform(device, world, problem, options, choice));
    });
    if (seconds < shortest) {
      shortest = seconds;
      winner = choice;
    }
  };
  // Grids differ more than orders of axes do, so without a given grid only each one's best order is tried.
  std::vector<Decomposition> tried;
  for (const Decomposition& each : rank_decompositions(problem, topology, options.grid)) {
    const bool repeats_slabs = each.grid.p == 1 && each.grid.q > 1;
    const bool is_new =
        options.grid ||
        (!repeats_slabs && std::ranges::find(tried, each.grid, &Decomposition::grid) == tried.end());
    if (is_new && tried.size() < kDecompositionsTried) tried.push_back(each);
  }
  for (const Decomposition& each : tried) consider({options.transport, describe(each)});
  if (!winner || options.transport) return winner;
  const std::string decomposition = winner->decomposition;
  for (const Transport other : {Transport::nccl, Transport::mpi_device, Transport::mpi}) {
    if (other != topology.transport()) consider({other, decomposition});
  }
  return winner;
}

}  // namespace

detail::JobHandle start_tuned_transform(const Device& device, const Communicator& world,
                                        const Problem& problem, const Options& options) {
  const Choice untuned{options.transport};
  detail::JobHandle job = start_transform(device, world, problem, options, untuned);
  const Topology topology = job->topology();
  const Bytes arrays = job->schedule().memory.arrays;
  job.reset();
  const std::string subject = subject_of(device, problem, options, topology);
  const auto start = [&](const Choice& choice, const std::string& note) {
    detail::JobHandle started = start_transform(device, world, problem, options, choice);
    started->add_to_report("tuning: " + note);
    return started;
  };

  Choice known =
      (world.rank() == 0 ? recall_tuning(cache_folder(), subject) : std::nullopt).value_or(Choice{});
  known = {world.gather(known.transport).front(), world.broadcast(known.decomposition, 0)};
  // What won once may not fit, or not be there, today.
  if (!known.decomposition.empty() && is_possible([&] { job = start(known, "remembered"); })) return job;

  const std::optional<Choice> winner = time_candidates(device, world, problem, options, topology, arrays);
  if (!winner) return start(untuned, "none, since there is no memory for arrays to time with");
  if (world.rank() == 0) remember_tuning(cache_folder(), subject, *winner);
  return start(*winner, "timed now");
}

}  // namespace weft
