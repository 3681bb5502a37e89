// Times the ramp filter and back-projection on device data, and checks the operators at the same sizes.
//
//   weftfft-reconstruction-speed [COLUMNS [ANGLES [SLICES [cuda|opencl]]]]
#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <weftfft/tomo.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "tomo/checks.hpp"
#include "tomo/phantom.hpp"

namespace weft::tomo {
namespace {

using std::numbers::pi;
using Values = std::vector<float>;

// Below this the phantom's Gaussians do not fade out within the detector.
constexpr Index kLeastColumns = 100;

void report(std::string_view what, double error, double bound) {
  fmt::print("  {}: {:.1e} (at most {:.0e})\n", what, error, bound);
  if (!(error <= bound)) fail<Error>("The check of the {} has failed, so there is no time to report.", what);
}

Array<float> on_device(const Device& device, const Values& values) {
  Array<float> array(device, std::ssize(values));
  array.upload(values);
  return array;
}

void check_projections(const Device& device, const Geometry& geometry, Projector& projector) {
  const Values phantom = phantom_slices(geometry);
  const Values expected = phantom_sinograms(geometry);
  Array<float> slices = on_device(device, phantom);
  Array<float> sinograms(device, std::ssize(expected));
  projector.project(slices, sinograms);
  projector.back_project(sinograms, slices);
  const Values found = sinograms.download();
  report("Radon transform", relative_error(found, expected), 1e-3);
  report("adjoint", std::abs(dot(phantom, slices.download()) / dot(found, found) - 1), 1e-5);
}

// An odd width, uneven angles and a fractional centre.
void check_awkward_projections(const Device& device, Geometry geometry) {
  geometry.rows = 1;
  geometry.columns -= 1 - geometry.columns % 2;
  geometry.center = 0.49 * static_cast<double>(geometry.columns) + 0.123;
  for (double& angle : geometry.angles) angle += 0.3 * std::sin(1000 * angle);
  fmt::print("{} columns, uneven angles and the centre {:.2f}:\n", geometry.columns, *geometry.center);
  Projector projector(device, geometry);
  check_projections(device, geometry, projector);
}

// The median over samples after a warm-up. `prepare` is not timed.
double seconds(const Device& device, const std::function<void()>& prepare,
               const std::function<void()>& work) {
  return median_of(/*warm_ups=*/1, /*count=*/5, [&] {
    prepare();
    device.synchronize();
    return seconds_for(device, work);
  });
}

void measure(const Device& device, const Geometry& geometry) {
  fmt::print("{} slices of {} columns from {} angles, on {}:\n", geometry.rows, geometry.columns,
             geometry.angles.size(), device.info().name);
  Projector projector(device, geometry);
  RampFilter ramp(device, geometry);
  check_projections(device, geometry, projector);

  const Array<float> scan = on_device(device, phantom_sinograms(geometry));
  Array<float> sinograms(device, scan.size());
  Array<float> slices(device, geometry.rows * geometry.columns * geometry.columns);
  const auto refill = [&] {
    driver_of(device).copy({}, address_of(sinograms), address_of(scan), scan.size() * Bytes{sizeof(float)});
  };
  const double both = seconds(device, refill, [&] {
    ramp.apply(sinograms);
    projector.back_project(sinograms, slices);
  });
  report("reconstruction",
         relative_error(within_circle(geometry, slices.download()),
                        within_circle(geometry, phantom_slices(geometry))),
         0.02);

  const auto rows = static_cast<double>(geometry.rows);
  const double ramp_alone = seconds(device, refill, [&] { ramp.apply(sinograms); });
  const double forward = seconds(device, [] {}, [&] { projector.project(slices, sinograms); });
  fmt::print("  ramp filter and back-projection: {:.1f} slices a second\n", rows / both);
  fmt::print("  for a slice: both {:.3f} ms, the ramp filter {:.3f} ms, projection {:.3f} ms\n",
             1e3 * both / rows, 1e3 * ramp_alone / rows, 1e3 * forward / rows);
}

void run(const cli::Words& words) {
  const auto number = [&](std::size_t i, Index otherwise) {
    const Shape given = i < words.size() ? parse_shape(words[i]) : Shape{otherwise};
    if (given.size() != 1 || words.size() > 4)
      fail<UsageError>("Usage: [COLUMNS [ANGLES [SLICES [cuda|opencl]]]]");
    return given.front();
  };
  Geometry geometry{.rows = number(2, 32), .columns = number(0, 2048)};
  const Index angles = number(1, geometry.columns);
  if (geometry.columns < kLeastColumns || angles < geometry.columns || angles > kMostLines) {
    fail<UsageError>("The checks need {} columns or more, and from as many angles as columns up to {}.",
                     kLeastColumns, kMostLines);
  }
  for (Index i = 0; i < angles; ++i)
    geometry.angles.push_back(pi * static_cast<double>(i) / static_cast<double>(angles));
  const Device device(words.size() > 3 ? std::optional(parse_name<Backend>(words[3])) : std::nullopt);
  check_awkward_projections(device, geometry);
  measure(device, geometry);
}

}  // namespace
}  // namespace weft::tomo

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::tomo::run); }
