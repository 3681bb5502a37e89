#include "cli/measurement.hpp"

#include <algorithm>

#include <array>
#include "core/element.hpp"
#include "core/error_bound.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "device/device_state.hpp"
#include "device/host_array.hpp"
#include "transpose/agreement.hpp"
#include "transpose/lap_timer.hpp"

namespace weft::cli {

Spread spread_of(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const double median = (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
  return {.least = seconds.front(), .median = median, .most = seconds.back()};
}

std::vector<Phase> median_steps(const std::vector<std::vector<Phase>>& runs) {
  std::vector<Phase> steps = runs.front();
  std::vector<double> seconds(runs.size());
  for (std::size_t step = 0; step < steps.size(); ++step) {
    std::ranges::transform(runs, seconds.begin(), [&](const auto& run) { return run[step].seconds; });
    steps[step].seconds = spread_of(seconds).median;
  }
  return steps;
}

double round_trip_bound(const Transform& transform) { return 2 * error_bound(transform); }

double round_trips_bound(const Transform& transform, std::optional<double> tolerance, Index trips) {
  // Zeros have an L2 error of 1, so a wide tolerance or many trips would otherwise let anything pass.
  constexpr double kLargestL2Error = 0.1;
  const auto count = static_cast<double>(trips);
  return tolerance ? std::min(kLargestL2Error, 2 * count * *tolerance) : count * round_trip_bound(transform);
}

void check_round_trips(const Transform& transform, std::optional<double> tolerance, Index trips,
                       double error) {
  const double bound = round_trips_bound(transform, tolerance, trips);
  if (error <= bound) return;
  fail<Error>(
      "The {} transform is wrong, so no time is given: after {} round trip(s) the error is {:.1e}, and "
      "the bound {:.1e}.",
      describe(transform), trips, error, bound);
}

double round_trip_copy_seconds(const Communicator& comm, const Device& device, Bytes bytes,
                               Bytes device_bytes) {
  constexpr int kRepeats = 3;
  Driver& driver = driver_of(device);
  const Bytes piece = std::clamp<Bytes>(device_bytes / 2, 1, 64_MiB);
  const HostArray host = together(comm, [&] { return HostArray(device, f32, bytes / bytes_of(f32)); });
  const auto buffers =
      together(comm, [&] { return std::array{driver.allocate(piece), driver.allocate(piece)}; });
  const auto up = together(comm, [&] { return driver.make_side_stream(); });
  const auto down = together(comm, [&] { return driver.make_side_stream(); });
  std::ranges::fill(host.bytes(), std::byte{});

  // The values do not matter, so neither stream waits for the other.
  const auto round_trip = [&] {
    for (Bytes done = 0; done < bytes; done += piece) {
      const Bytes size = std::min(piece, bytes - done);
      driver.upload(up->stream(), buffers[0]->address(), &host.bytes()[done], size);
      driver.download(down->stream(), &host.bytes()[bytes - done - size], buffers[1]->address(), size);
    }
    driver.finish(up->stream());
    driver.finish(down->stream());
  };
  std::vector<double> seconds(kRepeats);
  LapTimer timer(comm);
  for (double& time : seconds) {
    together(comm, round_trip);
    time = timer.lap();
  }
  return std::ranges::min(seconds);
}

}  // namespace weft::cli
