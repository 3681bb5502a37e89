#include "nufft/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <weftfft/filtering.hpp>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft::nufft {
namespace {

constexpr int kNarrowestWindow = 3;
constexpr int kWidestWindow = 16;

double epsilon_of(Element element) {
  return is_double(element) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
}

double highest_frequency(const Design& design, int axis) {
  const Index highest = design.transform.modes[axis] / 2;
  return static_cast<double>(highest) / static_cast<double>(design.grid[axis]);
}

// For the worst spectrum, which has only the highest mode. The bound of twice the tolerance leaves room for
// the weights' polynomials.
bool meets_tolerance(const Design& design) {
  const double tolerance = design.transform.tolerance;
  double aliasing = 0;
  double rounding = epsilon_of(design.transform.element) / 4;
  for (int axis = 0; axis < design.axes(); ++axis) {
    aliasing = std::hypot(aliasing, design.window.aliasing(highest_frequency(design, axis)));
    rounding *= design.amplification(axis);
  }
  // Points may coincide, and the errors of like terms add up.
  rounding = std::max(rounding, design.rounding_error() * kShortestRun / 8);
  return std::hypot(aliasing, rounding) <= 1.5 * tolerance;
}

// In picoseconds of an H200, for one call of each type.
double cost_of(const Design& design, Index points) {
  const double size = is_double(design.transform.element) ? 2 : 1;
  const double rows = std::pow(design.window.width, design.axes() - 1);
  return size * (20 * static_cast<double>(product(design.grid)) + 11 * rows * static_cast<double>(points));
}

}  // namespace

// Along the last axis, rows then start at whole sectors of memory.
Shape Design::ghosts() const {
  Shape widths(grid.size(), window.width / 2);
  widths.back() = round_up(widths.back(), 32 / bytes_of(transform.element));
  return widths;
}

Transform Design::grid_transform() const {
  return {grid, {Kind::c2c}, transform.element, Norm::none, transform.modes};
}

// With q = (pi width f)^2 and s = sqrt(beta^2 - q), the spectrum is in proportion to exp(s) / s, but for a
// part exp(-2 s) that is far below the aliases. The exponent beta - s is written without a difference, which
// would lose digits.
TransformFormulas Design::corrections() const {
  const double beta = window.beta;
  std::string text;
  std::string factors =
      fmt::format("{}", std::pow(-std::expm1(-2 * beta) / beta / window.spectrum(0), axes()));
  std::string exponent = "0";
  for (int axis = 0; axis < axes(); ++axis) {
    const std::string frequency =
        transform.order == ModeOrder::fft
            ? fmt::format("f{}", axis)
            : fmt::format("(i{} - {}) / {}", axis, transform.modes[axis] / 2, grid[axis]);
    text += fmt::format("q{0} = (pi * {1} * {2})^2; s{0} = sqrt({3}^2 - q{0}); ", axis, window.width,
                        frequency, beta);
    factors += fmt::format(" * s{}", axis);
    exponent += fmt::format(" + q{0} / (s{0} + {1})", axis, beta);
  }
  text += fmt::format("x = x * ({} * exp({}))", factors, exponent);
  return {.forward_store = text, .inverse_load = text};
}

double Design::amplification(int axis) const {
  return window.spectrum(0) / window.spectrum(highest_frequency(*this, axis));
}

// Such errors have a level spectrum, whose power is the mean of the window's.
double Design::rounding_error() const {
  constexpr int kSamples = 16;
  const auto mean_power = [&](double highest, int exponent) {
    double sum = 0;
    for (int i = 0; i < kSamples; ++i)
      sum += std::pow(window.spectrum(highest * (i + 0.5) / kSamples), exponent);
    return sum / kSamples;
  };
  double error = epsilon_of(transform.element);
  for (int axis = 0; axis < axes(); ++axis)
    error *= std::sqrt(mean_power(0.5, 2) * mean_power(highest_frequency(*this, axis), -2));
  return error;
}

NonuniformTransform checked(NonuniformTransform transform) {
  const Shape& modes = transform.modes;
  if (modes.empty() || modes.size() > 3)
    fail<UsageError>("A non-uniform transform has 1 to 3 axes, not {}.", modes.size());
  if (std::ranges::min(modes) < 1 || std::ranges::max(modes) > kMostModes)
    fail<UsageError>("The modes are {}, and each axis may have 1 to {}.", format_shape(modes), kMostModes);
  transform.element = weft::checked(Transform{modes, {Kind::c2c}, transform.element}).element;
  const double least = is_double(transform.element) ? 1e-13 : 1e-6;
  const bool is_reachable = transform.tolerance >= least && transform.tolerance < 1;
  if (!is_reachable)
    fail<UsageError>("The tolerance is {}. In {} it must be at least {}, and below 1.", transform.tolerance,
                     name_of(real_of(transform.element)), least);
  if (transform.sign != 1 && transform.sign != -1)
    fail<UsageError>("The sign is {}, and must be 1 or -1.", transform.sign);
  if (transform.batch < 1 || transform.batch > std::min(Index{1} << 20, kMaxElements / product(modes)))
    fail<UsageError>("The batch has {} arrays. It may have 1 to 2^20, with 2^52 modes in all.",
                     transform.batch);
  return transform;
}

std::string describe(const NonuniformTransform& transform) {
  return fmt::format("{} {} non-uniform transform (tolerance {}{}{}{})", format_shape(transform.modes),
                     name_of(transform.element), transform.tolerance, transform.sign < 0 ? ", sign -1" : "",
                     transform.order == ModeOrder::fft ? ", FFT order" : "",
                     transform.batch > 1 ? fmt::format(", batch of {}", transform.batch) : "");
}

std::vector<Design> designs_for(const NonuniformTransform& transform, Index points) {
  if (points < 0) fail<UsageError>("The number of points is {}.", points);
  std::vector<Design> designs;
  for (const double oversampling : {2.0, 1.5, 1.25}) {
    for (int width = kNarrowestWindow; width <= kWidestWindow; ++width) {
      Design design{transform, {}, KaiserBessel::for_oversampling(width, oversampling)};
      for (const Index modes : transform.modes) {
        const auto least = static_cast<Index>(std::ceil(oversampling * static_cast<double>(modes)));
        design.grid.push_back(next_fast_length(std::max<Index>(least, Index{2} * width), Kind::r2c));
      }
      if (!meets_tolerance(design)) continue;
      designs.push_back(design);
      break;
    }
  }
  if (designs.empty())
    fail<UsageError>("Rounding errors would exceed the tolerance of a {}.", describe(transform));
  std::ranges::stable_sort(designs, {}, [&](const Design& design) { return cost_of(design, points); });
  return designs;
}

}  // namespace weft::nufft
