#include "tomo/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "tomo/angles.hpp"
#include "tomo/host_images.hpp"

namespace weft::tomo {
namespace {

// Fewer projections are too far apart for one to be seen to lead on to another.
constexpr Index kLeastProjections = 12;

// The rows of one projection.
using Projection = std::vector<Row>;

// The columns in which projections are compared, and whether the second is mirrored about their middle.
struct Overlap {
  double first;
  double last;
  bool is_mirrored;
};

// The variance of the difference, which a change in the beam's brightness leaves as it is.
double distance(const Projection& a, const Projection& b, const Overlap& overlap) {
  double total = 0;
  for (std::size_t row = 0; row < a.size(); ++row) {
    Variation difference;
    for (auto column = static_cast<std::size_t>(std::ceil(overlap.first));
         static_cast<double>(column) <= overlap.last; ++column) {
      const auto here = static_cast<double>(column);
      const double there = overlap.is_mirrored ? overlap.first + overlap.last - here : here;
      const auto left = static_cast<std::size_t>(there);
      const double other =
          std::lerp(b[row][left], b[row][std::min(left + 1, b[row].size() - 1)], there - std::floor(there));
      difference.add(a[row][column] - other);
    }
    total += difference.variance();
  }
  return total;
}

// How far a projection is from the first, beside what one and two steps at the scan's ends change.
struct Closure {
  double apart;
  double one_step;
  double two_steps;

  [[nodiscard]] bool holds() const { return apart <= 2 * two_steps; }
  [[nodiscard]] bool fails() const { return apart > 4 * two_steps; }
  /// Noise adds alike to all three. The change grows up to fourfold from one step to two.
  [[nodiscard]] bool repeats() const { return apart < one_step - (two_steps - one_step) / 6; }
};

std::optional<double> center_for(const Device& device, Geometry geometry, const View& sinograms,
                                 const Sweep& sweep) {
  if (geometry.center) return geometry.center;
  geometry.angles = sweep.angles(std::ssize(geometry.angles));
  try {
    return find_center(device, geometry, sinograms);
  } catch (const UsageError&) {
    return {};  // With these angles the projections have no centre.
  }
}

Closure closure_at(const DeviceImages& scan, Index rows, Index position, const Overlap& overlap) {
  const auto projection = [&](Index i) {
    Projection smooth;
    for (Index row = 0; row < rows; ++row) smooth.push_back(blurred(scan.finite_row(i, row), 1.5));
    return smooth;
  };
  const auto over_steps = [&](Index steps) {
    const Overlap direct{overlap.first, overlap.last, false};
    const Index last = scan.count() - 1;
    return (distance(projection(0), projection(steps), direct) +
            distance(projection(last), projection(last - steps), direct)) /
           2;
  };
  return {distance(projection(position), projection(0), overlap), over_steps(1), over_steps(2)};
}

}  // namespace

std::vector<double> Sweep::angles(Index count) const {
  const auto steps = static_cast<double>(has_end_point ? count - 1 : count);
  std::vector<double> angles;
  for (Index i = 0; i < count; ++i) angles.push_back(degrees * kDegree * static_cast<double>(i) / steps);
  return angles;
}

std::optional<Sweep> find_sweep(const Device& device, const Geometry& geometry, View sinograms) {
  const Index count = std::ssize(geometry.angles);
  const auto is_compared = [&](Index i) { return i <= 2 || i == count / 2 || i >= count - 3; };
  if (count < kLeastProjections || std::ranges::any_of(geometry.left_out, is_compared)) return {};
  const DeviceImages scan(device, {geometry.rows, geometry.columns}, sinograms, "sinograms", {}, count);

  const auto right = static_cast<double>(geometry.columns - 1);
  const Closure whole = closure_at(scan, geometry.rows, count - 1, {0, right, false});
  if (!whole.holds() && !whole.fails()) return {};
  const Sweep guess{whole.holds() ? 360.0 : 180.0, whole.holds() && whole.repeats()};
  const std::optional<double> center = center_for(device, geometry, sinograms, guess);
  if (!center) return {};
  const Overlap overlap{std::max(0.0, 2 * *center - right), std::min(right, 2 * *center), true};
  const Closure half = closure_at(scan, geometry.rows, count - 1, overlap);
  // A narrow overlap may match by chance, and half a turn is not taken about an axis so far off the middle.
  const bool may_be_half = half.holds() && overlap.last - overlap.first >= right / 2;
  if (whole.holds()) {
    // A symmetric first projection would fit both.
    if (may_be_half || !closure_at(scan, geometry.rows, count / 2, overlap).holds()) return {};
    return guess;
  }
  if (!may_be_half) return {};
  return Sweep{180, half.repeats()};
}

}  // namespace weft::tomo
