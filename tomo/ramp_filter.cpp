#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <weftfft/tomo.hpp>

#include "core/arithmetic.hpp"
#include "local/tables/host_fft.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/filter_bytes.hpp"
#include "tomo/sources.hpp"

// The ramp reaches along the whole of a row, so each row is first extended to all that the sample casts: by
// the opposite projection where a whole turn has measured that, and beyond it by the chords of a cylinder.
// The filtered rows of opposite projections then agree where they overlap, and any two weights that add up
// will do there.
namespace weft::tomo {
namespace {

using std::numbers::pi;

enum RampStep { averaging_squares, fitting_cylinders, fitting_ends, extending, weighing };

// The projections that a cylinder is fitted to.
constexpr Index kMostFitted = 64;
// The points of a line that one thread takes, so that it finds its line and its weights once.
constexpr Index kLinePoints = 8;
// The extended lines that are filtered together, unless one sinogram's are more.
constexpr Bytes kLinesBytes = 256_MiB;

// What the kernels know of each projection.
struct AngleTables {
  explicit AngleTables(const Geometry& geometry) {
    const AngleCircle circle(geometry, kWholeTurn);
    const std::vector<float> of_half_turn = AngleCircle(geometry, kHalfTurn).shares();
    const std::vector<float> of_whole_turn = circle.shares();
    for (std::size_t i = 0; i < geometry.angles.size(); ++i) {
      // With a tilt, opposite projections differ. A whole turn meets each frequency twice, and the tilt
      // shortens the rows' step along the axis.
      if (geometry.tilt != 0) {
        opposites.push_back({-1, -1});
        weights.push_back({static_cast<float>(of_whole_turn[i] * std::cos(geometry.tilt) / 2), 0, 0});
        continue;
      }
      const Neighbours opposite =
          circle.neighbours_of(geometry.angles[i] + pi).value_or(Neighbours{-1, -1, 0});
      opposites.push_back(
          {static_cast<std::int32_t>(opposite.before), static_cast<std::int32_t>(opposite.after)});
      weights.push_back({of_half_turn[i], of_whole_turn[i], static_cast<float>(opposite.fraction)});
    }
    const std::vector<Index> order = ascending_order(geometry);
    const Index count = std::min(kMostFitted, std::ssize(order));
    for (Index i = 0; i < count; ++i) fitted.push_back(order[spread(i, count, std::ssize(order))]);
  }

  /// The projections on either side of the opposite angle, or -1.
  std::vector<std::array<std::int32_t, 2>> opposites;
  /// The shares of half a turn and of a whole one, and where the opposite angle lies between those
  /// projections.
  std::vector<std::array<float, 3>> weights;
  std::vector<Index> fitted;
};

struct Sizes {
  explicit Sizes(const Geometry& geometry)
      : angles(std::ssize(geometry.angles)),
        rows(geometry.rows),
        columns(geometry.columns),
        center(axis_column(geometry)) {
    const auto width = static_cast<double>(columns);
    const double overhang = std::abs(width - 1 - 2 * center);
    const double nearer_edge = (width - 1 - overhang) / 2;
    taper = overhang < 1 ? 0 : std::min(overhang, std::max(nearer_edge, 0.5));
    // Room for a detector's width of cylinder on each side, and with an axis far off the middle, for the
    // opposite.
    length = next_fast_length((overhang > width / 8 ? 4 : 3) * columns, Kind::r2c);
    const Index most = std::max<Index>(1, kLinesBytes / (angles * length * Bytes{sizeof(float)}));
    at_once = ceil_div(rows, ceil_div(rows, most));
  }

  [[nodiscard]] Filtering filtering() const {
    return {.shape = {at_once * angles, length},
            .kinds = {Kind::none, Kind::r2c},
            .multiplier = MultiplierArray::real};
  }

  Index angles;
  Index rows;
  Index columns;
  double center;
  /// The columns over which a projection hands over to its opposite.
  double taper;
  /// Of an extended line.
  Index length;
  /// The rows that are filtered together.
  Index at_once;
};

// At f cycles per pixel.
double taper(Window window, double f) {
  switch (window) {
    case Window::none: return 1;
    case Window::shepp_logan: return f == 0 ? 1 : std::sin(pi * f) / (pi * f);
    case Window::cosine: return std::cos(pi * f);
    case Window::hamming: return 0.54 + 0.46 * std::cos(2 * pi * f);
    case Window::hann: return 0.5 + 0.5 * std::cos(2 * pi * f);
  }
  fail<UsageError>("There is no window number {}.", static_cast<int>(window));
}

// From the band-limited ramp's kernel. Sampling |f| itself would give 0 at f = 0, and lower every slice.
std::vector<float> ramp_spectrum(Index length, Window window) {
  std::vector<std::complex<double>> kernel(length);
  kernel[0] = 0.25;
  for (Index n = 1; n <= length / 2; n += 2)
    kernel[n] = kernel[length - n] = -1 / std::pow(pi * static_cast<double>(n), 2);
  const std::vector<std::complex<double>> spectrum = HostFft<double>(length)(kernel);
  std::vector<float> values;
  for (Index k = 0; k <= length / 2; ++k) {
    const double f = static_cast<double>(k) / static_cast<double>(length);
    values.push_back(static_cast<float>(spectrum[k].real() * taper(window, f)));
  }
  return values;
}

}  // namespace

std::vector<KernelSource> ramp_kernels(const Limits& limits) {
  return kernel_sources({"mean_squares", "fit_cylinders", "fit_ends", "extend_lines", "weigh_lines"}, limits,
                        {{"POINTS", std::to_string(kLinePoints)}});
}

struct RampFilter::State {
  State(const Device& device, const Sizes& all_sizes, const AngleTables& tables, Window window,
        Extension beyond)
      : sizes(all_sizes),
        extension(beyond),
        fitted_count(std::ssize(tables.fitted)),
        opposites(upload_table(device, tables.opposites)),
        weights(upload_table(device, tables.weights)),
        fitted(upload_table(device, tables.fitted)),
        squares(device, sizes.rows * sizes.columns),
        densities(device, 2 * sizes.rows),
        ends(device, 4 * sizes.angles * sizes.rows),
        lines(device, sizes.at_once * sizes.angles * sizes.length),
        ramp(device, sizes.length / 2 + 1),
        filter(device, sizes.filtering(), kFilterInPlace),
        kernels(device, ramp_kernels(limits_of(device))) {
    ramp.upload(ramp_spectrum(sizes.length, window));
    filter.set_multiplier(ramp);
  }

  void apply(const View& sinograms, Stream stream) {
    const auto& [angles, rows, columns, exact_center, exact_taper, length, at_once] = sizes;
    const auto center = static_cast<float>(exact_center);
    const Address data =
        checked_array(kernels.device(), sinograms, "sinograms", Access::write, angles * rows * columns)
            .address;
    kernels.begin(stream);
    kernels.launch(averaging_squares, stream, squares.size(), data, fitted, squares, fitted_count,
                   squares.size());
    kernels.launch(fitting_cylinders, stream, densities.size(), squares, densities, rows, columns, center);
    kernels.launch(fitting_ends, stream, angles * rows, data, densities, ends, angles * rows, rows, columns,
                   center, Index{extension == Extension::cylinder ? 1 : 0});
    for (Index row = 0; row < rows; row += at_once) {
      const Index count = std::min(at_once, rows - row);
      kernels.launch(extending, stream, angles * ceil_div(length, kLinePoints), data, ends, opposites,
                     weights, lines, row, count, angles, rows, columns, length, center);
      filter.apply(lines, stream);
      kernels.launch(weighing, stream, angles * ceil_div(columns, kLinePoints), data, ends, opposites,
                     weights, lines, row, count, angles, rows, columns, length, center,
                     static_cast<float>(exact_taper));
    }
    kernels.end(stream);
  }

  Sizes sizes;
  Extension extension;
  Index fitted_count;
  std::unique_ptr<Buffer> opposites;
  std::unique_ptr<Buffer> weights;
  std::unique_ptr<Buffer> fitted;
  Array<float> squares;
  Array<float> densities;
  Array<float> ends;
  Array<float> lines;
  Array<float> ramp;
  Filter filter;
  KernelSet kernels;
};

Bytes RampFilter::device_bytes(const Device& device, const Geometry& geometry) {
  check(geometry);
  const Sizes sizes(geometry);
  const Index kept = std::ssize(kept_positions(sizes.angles, geometry.left_out));
  const Index for_each_angle = 5 + 4 * sizes.rows + sizes.at_once * sizes.length;
  const Index values =
      sizes.angles * for_each_angle + sizes.rows * (sizes.columns + 2) + sizes.length / 2 + 1;
  return filter_bytes(device, sizes.filtering()) + values * Bytes{sizeof(float)} +
         std::min(kMostFitted, kept) * Bytes{sizeof(Index)};
}

RampFilter::RampFilter(const Device& device, const Geometry& geometry, Window window,
                       std::optional<Bytes> budget, Extension extension) {
  check_budget(device, "ramp filter", device_bytes(device, geometry), budget);
  state_ = std::make_shared<State>(device, Sizes(geometry), AngleTables(geometry), window, extension);
}

void RampFilter::apply(View sinograms, Stream stream) { state_of(state_).apply(sinograms, stream); }

}  // namespace weft::tomo
