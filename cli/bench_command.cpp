#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "cli/allocated_plan.hpp"
#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "cli/noise.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "transpose/agreement.hpp"
#include "transpose/lap_timer.hpp"

namespace weft::cli {
namespace {

// Two runs that undo each other, and the noise that they start from.
struct RoundTrip {
  std::array<Direction, 2> runs;
  Noise noise;
};

// A forward run that drops modes cannot be undone, so that round trip starts from the spectrum.
RoundTrip round_trip_of(const Transform& transform) {
  if (transform.modes.empty())
    return {{Direction::forward, Direction::inverse}, {transform.shape, transform.element}};
  return {{Direction::inverse, Direction::forward},
          {.shape = output_shape(transform), .element = output_element(transform), .spectrum_of = transform}};
}

// Collective. How far the data is from the noise that it started as.
double error_of(const AllocatedPlan& allocated, const RoundTrip& trip, bool in_l2) {
  const HeldBox data = allocated.source(trip.runs[0]);
  Deviation mine;
  data.for_each_piece([&](const Piece& piece, std::span<std::byte> values) {
    data.read(piece, values);
    mine.add(trip.noise.deviation(piece.box, values));
  });
  Deviation all;
  for (const Deviation& one : data.comm.gather(mine)) all.add(one);
  return in_l2 ? std::sqrt(all.error_squares / all.noise_squares) : all.largest / kLargestNoise;
}

// Collective. No rank goes on before all have looked, since they may share the device.
Bytes free_memory(const Communicator& comm, const Device& device) {
  comm.barrier();
  return together(comm, [&] { return device.free_memory(); });
}

// The noise is wiped halfway, or doing nothing would pass the check.
void warm_up(AllocatedPlan& allocated, const RoundTrip& trip) {
  const HeldBox data = allocated.source(trip.runs[0]);
  data.for_each_piece([&](const Piece& piece, std::span<std::byte> values) {
    trip.noise.fill(piece.box, values);
    data.write(piece, values);
  });
  allocated.run(trip.runs[0]);
  if (!allocated.is_in_place())
    data.for_each_piece([&](const Piece& piece, std::span<std::byte> zeros) { data.write(piece, zeros); });
  allocated.run(trip.runs[1]);
}

// Going there and back keeps the values finite, and lets the timed runs be checked too.
void time_round_trips(const Communicator& comm, AllocatedPlan& allocated, const RoundTrip& trip,
                      Progress& progress, BenchResult& result) {
  std::array<std::vector<double>, 2> seconds;
  progress.start("timing", result.repeats);
  for (int repeat = 0; repeat < result.repeats; ++repeat) {
    LapTimer timer(comm);
    for (const Direction direction : trip.runs) {
      allocated.run(direction);
      seconds[index_of(direction)].push_back(timer.lap());
    }
    progress.advance();
  }
  result.forward = spread_of(seconds[index_of(Direction::forward)]);
  result.inverse = spread_of(seconds[index_of(Direction::inverse)]);
}

// In runs of their own, since the events between the steps cost time.
void time_steps(AllocatedPlan& allocated, const RoundTrip& trip, BenchResult& result) {
  constexpr int kMostRepeats = 5;
  result.step_repeats = std::min(result.repeats, kMostRepeats);
  std::array<std::vector<std::vector<Phase>>, 2> steps;
  for (int repeat = 0; repeat < result.step_repeats; ++repeat) {
    for (const Direction direction : trip.runs)
      steps[index_of(direction)].push_back(allocated.profile(direction));
  }
  result.forward_steps = median_steps(steps[index_of(Direction::forward)]);
  result.inverse_steps = median_steps(steps[index_of(Direction::inverse)]);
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

  const RoundTrip trip = round_trip_of(transform);
  const std::optional<double> tolerance = request.machine.tolerance;
  result.is_l2_error = tolerance.has_value();
  progress.start("warming up");
  warm_up(*allocated, trip);
  result.round_trip_error = error_of(*allocated, trip, result.is_l2_error);
  result.error_bound = round_trips_bound(transform, tolerance, 1);
  check_round_trips(transform, tolerance, 1, result.round_trip_error);
  time_round_trips(comm, *allocated, trip, progress, result);
  progress.start("checking");
  check_round_trips(transform, tolerance, Index{1} + request.repeats,
                    error_of(*allocated, trip, result.is_l2_error));
  progress.start("timing the steps");
  time_steps(*allocated, trip, result);
  const Bytes least_free = std::min(free_after_planning, free_memory(comm, device));
  result.device_bytes_taken = std::ranges::max(comm.gather(std::max<Bytes>(0, free_at_first - least_free)));
  if (result.setup.mode != Mode::streamed) return result;

  const Bytes share = allocated->source(Direction::forward).box.size() * bytes_of(transform.element);
  allocated.reset();  // The copies keep to the same budgets.
  progress.start("timing copies");
  result.copy_seconds = round_trip_copy_seconds(comm, device, share, result.setup.memory.workspace);
  return result;
}

}  // namespace weft::cli
