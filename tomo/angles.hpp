#pragma once

#include <algorithm>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>
#include <weftfft/tomo.hpp>

// How a scan's angles lie on the circle. All of this passes over the projections that are left out.
namespace weft::tomo {

inline constexpr double kHalfTurn = std::numbers::pi;
inline constexpr double kWholeTurn = 2 * std::numbers::pi;
inline constexpr double kDegree = std::numbers::pi / 180;

/// The sectors of the angles over which stripes are averaged.
inline constexpr Index kMostSectors = 30;
inline Index sector_count(Index projections) { return std::min(kMostSectors, projections); }
/// The first projection of a sector, by rising angle. kernels/stripe_means.cl counts in the same way.
inline Index sector_start(Index sector, Index projections) {
  return sector * projections / sector_count(projections);
}

/// The angle less a whole number of periods, from 0 up to but not including one period.
double wrapped(double angle, double period);

/// The positions of the projections, by rising angle.
std::vector<Index> ascending_order(const Geometry& geometry);

/// The middle of part `i` of `parts`, which picks a few of `count` projections or rows evenly.
inline Index spread(Index i, Index parts, Index count) { return (2 * i + 1) * count / (2 * parts); }

/// A range of angles that a scan leaves out.
struct Wedge {
  double start = 0;
  double width = 0;
};

/// The two projections on either side of an angle.
struct Neighbours {
  Index before = 0;
  Index after = 0;
  /// How far the angle lies on the way from the one to the other.
  double fraction = 0;
};

/// The projections around one period, which is half a turn where opposite angles count as one.
class AngleCircle {
 public:
  AngleCircle(const Geometry& geometry, double period);

  /// Each projection's weight in an integral over the period: half the way to its neighbours. A wedge counts
  /// as one usual step.
  [[nodiscard]] std::vector<float> shares() const;
  /// The widest gap, if that is too wide to be bridged.
  [[nodiscard]] std::optional<Wedge> wedge() const;
  /// Nothing for an angle within a wedge.
  [[nodiscard]] std::optional<Neighbours> neighbours_of(double angle) const;

 private:
  [[nodiscard]] double gap_after(std::size_t i) const;

  double period_;
  std::size_t projections_;
  /// Each angle with its position, in rising order.
  std::vector<std::pair<double, Index>> sorted_;
  double usual_step_;
  double widest_bridged_;
};

}  // namespace weft::tomo
