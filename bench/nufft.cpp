// Times both types of a non-uniform transform with as many points as modes, and measures their errors on a
// sample. `tilted` points are the spectra of a laminography scan at 30 degrees.
//
//   weftfft-nufft-speed uniform|tilted f32|f64 SHAPE TOLERANCE
#include <fmt/format.h>

#include <numbers>
#include <weftfft/map.hpp>
#include <weftfft/nufft.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

using std::numbers::pi;
constexpr int kSamples = 64;

template <class Real>
std::vector<Real> coordinates_along(std::size_t axis, const Shape& shape, bool is_tilted) {
  std::vector<Real> coordinates;
  for (Index j = 0; j < product(shape) && !is_tilted; ++j)
    coordinates.push_back(static_cast<Real>(2 * pi * random_uniform(axis + 2, j)));
  const auto part = [&](Index i, int of) {
    return 2 * pi * static_cast<double>(i) / static_cast<double>(shape[of]);
  };
  for (Index angle = 0; is_tilted && angle < shape[0]; ++angle) {
    const double sine = std::sin(part(angle, 0)), cosine = std::cos(part(angle, 0));
    for (Index pixel = 0; pixel < shape[1] * shape[2]; ++pixel) {
      const double v = part(pixel / shape[2], 1) - pi, u = part(pixel % shape[2], 2) - pi;
      coordinates.push_back(static_cast<Real>(
          std::array{v * std::sqrt(0.75), u * sine - v / 2 * cosine, u * cosine + v / 2 * sine}.at(axis)));
    }
  }
  return coordinates;
}

// `wave` is the phase of each term, in the parameters p0 to p2 that `at` gives for a result's position.
double sampled_error(const Device& device, const Shape& shape, const std::string& wave, ReduceOptions options,
                     const std::vector<View>& arrays, const AnyArray& results,
                     const std::function<double(Index position, std::size_t axis)>& at) {
  options.parameters = {{"p0", 0}, {"p1", 0}, {"p2", 0}};
  Reduce direct(device, Space(shape, results.element()),
                fmt::format("t = source * exp(i * ({})); sum(re(t)); sum(im(t))", wave), options);
  Reduce fetch(device, Space(results.element()), "sum(re(z)); sum(im(z))", {{"z"}});
  double error = 0;
  double norm = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    const auto position =
        static_cast<Index>((random_uniform(9, sample) + 0.5) * static_cast<double>(results.size() - 1));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      direct.set(fmt::format("p{}", axis), at(position, axis));
    const std::vector<double> wanted = direct.run(arrays),
                              found = fetch.run({results.view().part(position, 1)});
    error = std::hypot(error, found[0] - wanted[0], found[1] - wanted[1]);
    norm = std::hypot(norm, wanted[0], wanted[1]);
  }
  return error / norm;
}

template <class Real>
void measure(const Shape& shape, bool is_tilted, double tolerance) {
  const Device device;
  Nufft nufft(device, {shape, element_of<Real>, tolerance});
  std::vector<std::vector<Real>> on_host;
  std::vector<Array<Real>> coordinates;
  std::vector<View> views;
  std::vector<NamedArray> names;
  std::string at_points = "0", at_modes = "0";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    views.push_back(coordinates.emplace_back(device, product(shape)));
    coordinates.back().upload(on_host.emplace_back(coordinates_along<Real>(axis, shape, is_tilted)));
    names.emplace_back(fmt::format("x{}", axis), element_of<Real>);
    at_points += fmt::format(" + p{0} * x{0}", axis);
    at_modes += fmt::format(" - p{0} * (i{0} - {1})", axis, shape[axis] / 2);
  }
  const double sorting_ms = 1e3 * seconds_for(device, [&] { nufft.set_points(views); });

  Array<std::complex<Real>> source(device, product(shape)), result(device, product(shape));
  fill_with_noise<Real>(device, source);
  views.push_back(source);
  names.emplace_back("source");
  const double type1_ms = milliseconds(device, [&] { nufft.type1(source, result); });
  const double type1_error =
      sampled_error(device, shape, at_points, {names}, views, result, [&](Index position, std::size_t axis) {
        const Index mode = position / dense_strides(shape)[axis] % shape[axis] - shape[axis] / 2;
        return static_cast<double>(mode);
      });
  const double type2_ms = milliseconds(device, [&] { nufft.type2(source, result); });
  const double type2_error =
      sampled_error(device, shape, at_modes, {{"source"}}, {source}, result,
                    [&](Index position, std::size_t axis) { return on_host[axis][position]; });
  // A sample's error scatters around the true one, which is at most twice the tolerance.
  const bool is_right = type1_error < 3 * tolerance && type2_error < 3 * tolerance;
  if (!is_right)
    fail<Error>("The errors are {:.1e} and {:.1e}, so there is no time to report.", type1_error, type2_error);
  const std::string report = nufft.report();
  fmt::print(
      "{}, on {}\ntype 1: {:.2f} ms, error {:.1e}; type 2: {:.2f} ms, error {:.1e}; set_points: {:.1f} ms\n",
      report.substr(0, report.find("\npoints")), device.info().name, type1_ms, type1_error, type2_ms,
      type2_error, sorting_ms);
}

void run(const cli::Words& words) {
  const Shape shape = words.size() == 4 ? parse_shape(words[2]) : Shape();
  if (shape.empty() || (words[0] != "uniform" && (words[0] != "tilted" || shape.size() != 3)))
    fail<UsageError>(
        "Usage: weftfft-nufft-speed uniform|tilted f32|f64 SHAPE TOLERANCE. Tilted points need three axes.");
  (is_double(parse_precision(words[1]))
       ? measure<double>
       : measure<float>)(shape, words[0] == "tilted", std::strtod(words[3].c_str(), nullptr));
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::run); }
