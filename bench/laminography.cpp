// Times a tilted projection and back-projection of a cube, from as many angles as its side. It gives the
// times only if projections of Gaussians match their analytic values, and the two calls are each other's
// adjoints.
//
//   mpirun -n 1 weftfft-laminography-speed [SIDE [DEGREES]]
#include <fmt/format.h>

#include <weftfft/map.hpp>
#include <weftfft/tomo.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/number_text.hpp"
#include "core/text.hpp"
#include "tomo/angles.hpp"
#include "tomo/sweep.hpp"

namespace weft::tomo {
namespace {

// Sums of a wide Gaussian and of two as narrow as pixels can show, which have about its energy: in the
// volume, and in its projections.
std::pair<std::string, std::string> gaussian_formulas(const Geometry& geometry) {
  const auto side = static_cast<double>(geometry.columns);
  const Index middle = geometry.columns / 2;
  std::string volume = "0";
  std::string projections = "0";
  for (const auto& [x, y, z, sigma] :
       {std::array{0.05 * side, -0.1 * side, 0.02 * side, std::max(1.5, side / 25)},
        {0.3 * side, 0.15 * side, -0.1 * side, 1.5},
        {-0.1 * side, 0.05 * side, 0.33 * side, 1.5}}) {
    const auto place = [](double value) { return std::round(4 * value) / 4; };
    volume += fmt::format(
        " + exp(-((i2 - {3} - {0})^2 + ({3} - i1 - {1})^2 + (i0 - {3} - {2})^2) / (2 * {4}^2)) / {4}^2",
        place(x), place(y), place(z), middle, sigma);
    projections += fmt::format(
        " + sqrt(2 * pi) / {4} * exp(-((i2 - {5} - {0} * c - {1} * s)^2 + (i1 - {3} - {2} * cos({6}) - ({1} "
        "* c - {0} * s) * sin({6}))^2) / (2 * {4}^2))",
        place(x), place(y), place(z), middle, sigma, geometry.center.value(), geometry.tilt);
  }
  return {"v = " + volume, fmt::format("c = cos(2 * pi * i0 / {0}); s = sin(2 * pi * i0 / {0}); exact = {1}; "
                                       "sum((p - exact)^2); sum(exact^2)",
                                       geometry.angles.size(), projections)};
}

void run(const Communicator& world, const cli::Words& words) {
  const Index side = words.empty() ? 1024 : read_number<Index>(words[0]).value_or(0);
  const double degrees = words.size() < 2 ? 30 : read_number<double>(words[1]).value_or(NAN);
  if (words.size() > 2 || side < 48 || side > 1 << 15)
    fail<UsageError>("Usage: weftfft-laminography-speed [SIDE [DEGREES]], with a side from 48 to 32768.");
  const Device device = device_for_rank(world.handle());
  const Geometry geometry{.angles = Sweep{360}.angles(side),
                          .rows = side,
                          .columns = side,
                          .center = 0.505 * static_cast<double>(side),
                          .tilt = degrees * kDegree};
  Projector projector(device, world.handle(), geometry);
  Algebra algebra(device, world.handle());
  const auto space_of = [&](const Box& box) {
    return space_over(world.handle(), {side, side, side}, f32, box);
  };
  Array<float> volume(device, projector.slice_box());
  Array<float> scan(device, projector.sinogram_box());

  const auto [of_volume, of_projections] = gaussian_formulas(geometry);
  Map(device, space_of(projector.slice_box()), of_volume, {{"v"}}).apply({volume});
  projector.project(volume, scan);
  const std::vector<double> sums =
      Reduce(device, space_of(projector.sinogram_box()), of_projections, {{"p"}}).run({scan});
  const double error = std::sqrt(sums[0] / sums[1]);

  Array<float> back(device, projector.slice_box());
  fill_with_noise<float>(device, volume);
  projector.project(volume, scan);
  projector.back_project(scan, back);
  const double asymmetry = std::abs(algebra.dot(volume, back) / algebra.dot(scan, scan) - 1);
  const bool is_right = error <= 1e-3 && asymmetry <= 1e-5;
  if (!is_right)
    fail<Error>(
        "The projections are off by {:.1e}, and the adjoint by {:.1e}, so there is no time to report.", error,
        asymmetry);

  const auto seconds = [&](const std::function<void()>& call) {
    return median_of(0, 3, [&] { return std::ranges::max(world.gather(seconds_for(device, call))); });
  };
  const double forth = seconds([&] { projector.project(volume, scan); });
  const double returning = seconds([&] { projector.back_project(scan, back); });
  if (world.rank() > 0) return;
  fmt::print(
      "{}^3 at {:g} degrees on {} x {}: projection {:.3f} s, back-projection {:.3f} s, with {} a rank; "
      "errors {:.1e} and {:.1e}\n",
      side, degrees, world.size(), device.info().name, forth, returning,
      format_bytes(projector.memory().device_total()), error, asymmetry);
}

}  // namespace
}  // namespace weft::tomo

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::tomo::run); }
