#include <algorithm>
#include <optional>
#include <vector>

#include "cli/allocated_plan.hpp"
#include "cli/commands.hpp"
#include "cli/lap_timer.hpp"
#include "cli/measurement.hpp"
#include "cli/noise.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

// Collective. How far the input is from the noise that it started as, as a part of the largest value.
double error_of(const HeldBox& input, const Noise& noise) {
  double largest = 0;
  input.for_each_piece([&](const Piece& piece, std::span<std::byte> values) {
    input.read(piece, values);
    largest = std::max(largest, noise.distance(piece.box, values));
  });
  return std::ranges::max(input.comm.gather(largest)) / kLargestNoise;
}

// Collective. No rank goes on before all have looked, since they may share the device.
Bytes free_memory(const Communicator& comm, const Device& device) {
  comm.barrier();
  return together(comm, [&] { return device.free_memory(); });
}

// The input is wiped halfway, or doing nothing would pass the check.
void warm_up(AllocatedPlan& allocated, const Noise& noise, BenchResult& result) {
  const HeldBox input = allocated.source(Direction::forward);
  input.for_each_piece([&](const Piece& piece, std::span<std::byte> values) {
    noise.fill(piece.box, values);
    input.write(piece, values);
  });
  allocated.run(Direction::forward);
  if (!allocated.is_in_place())
    input.for_each_piece([&](const Piece& piece, std::span<std::byte> zeros) { input.write(piece, zeros); });
  allocated.run(Direction::inverse);
  result.round_trip_error = error_of(input, noise);
  result.error_bound = round_trip_bound(result.transform);
  check_round_trips(result.transform, 1, result.round_trip_error);
}

// Going there and back keeps the values finite, and lets the timed runs be checked too.
void time_round_trips(const Communicator& comm, AllocatedPlan& allocated, Progress& progress,
                      BenchResult& result) {
  std::vector<double> forward;
  std::vector<double> inverse;
  progress.start("timing", result.repeats);
  for (int repeat = 0; repeat < result.repeats; ++repeat) {
    LapTimer timer(comm);
    allocated.run(Direction::forward);
    forward.push_back(timer.lap());
    allocated.run(Direction::inverse);
    inverse.push_back(timer.lap());
    progress.advance();
  }
  result.forward = spread_of(forward);
  result.inverse = spread_of(inverse);
}

// In runs of their own, since the events between the steps cost time.
void time_steps(AllocatedPlan& allocated, BenchResult& result) {
  constexpr int kMostRepeats = 5;
  result.step_repeats = std::min(result.repeats, kMostRepeats);
  std::vector<std::vector<Phase>> forward;
  std::vector<std::vector<Phase>> inverse;
  for (int repeat = 0; repeat < result.step_repeats; ++repeat) {
    forward.push_back(allocated.profile(Direction::forward));
    inverse.push_back(allocated.profile(Direction::inverse));
  }
  result.forward_steps = median_steps(forward);
  result.inverse_steps = median_steps(inverse);
}

}  // namespace

void declare(Flags& flags, BenchRequest& request) {
  flags.required("--shape", "AxBxC", request.transform.shape, parse_shape, "The extents, as in 512x512x512");
  flags.value("--kind", "K[,K...]", request.transform.kinds, parse_kinds, kKindsHelp);
  flags.value("--modes", "AxBxC", request.transform.modes, parse_shape, kModesHelp);
  flags.value("--precision", "NAME", request.transform.element, parse_precision, "f32 (default) or f64");
  add_placement(flags, request.placement);
  flags.value("--repeats", "N", request.repeats, count_parser<int>("--repeats"),
              fmt::format("Timed runs in each direction (default: {})", request.repeats));
  add_machine_flags(flags, request.machine);
}

BenchResult run(const Communicator& comm, const BenchRequest& request) {
  const Transform transform = checked(request.transform);
  BenchResult result{.transform = transform, .repeats = request.repeats};

  Progress progress(comm.rank());
  LapTimer timer(comm);
  const Device device = device_for_rank(comm.handle(), request.machine.backend);
  const Bytes free_at_first = free_memory(comm, device);
  std::optional<AllocatedPlan> allocated(std::in_place, comm, device, Work{transform, request.placement},
                                         request.machine, progress);
  result.plan_seconds = timer.lap();
  result.setup = allocated->setup();
  const Bytes free_after_planning = free_memory(comm, device);

  const Noise noise{transform.shape, transform.element};
  const HeldBox input = allocated->source(Direction::forward);
  progress.start("warming up");
  warm_up(*allocated, noise, result);
  time_round_trips(comm, *allocated, progress, result);
  progress.start("checking");
  check_round_trips(transform, Index{1} + request.repeats, error_of(input, noise));
  progress.start("timing the steps");
  time_steps(*allocated, result);
  const Bytes least_free = std::min(free_after_planning, free_memory(comm, device));
  result.device_bytes_taken = std::ranges::max(comm.gather(std::max<Bytes>(0, free_at_first - least_free)));
  if (result.setup.mode != Mode::streamed) return result;

  const Bytes share = input.box.size() * bytes_of(transform.element);
  allocated.reset();  // The copies keep to the same budgets.
  progress.start("timing copies");
  result.copy_seconds = round_trip_copy_seconds(comm, device, share, result.setup.memory.workspace);
  return result;
}

}  // namespace weft::cli
