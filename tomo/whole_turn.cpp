#include "tomo/whole_turn.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "tomo/angles.hpp"
#include "tomo/likeness.hpp"

namespace weft::tomo {
namespace {

constexpr double kMostAsymmetry = 0.2;
constexpr Index kComparedProjections = 24;

// A few rows of all the projections that are used.
class Turn {
 public:
  Turn(const DeviceImages& scan, const Geometry& geometry)
      : geometry_(geometry), rows_(spread_rows(0, geometry.rows)) {
    std::vector<Index> all(geometry.angles.size());
    std::iota(all.begin(), all.end(), 0);
    values_ = scan.download(rows_, all);
    std::ranges::replace_if(values_, [](float value) { return !std::isfinite(value); }, 0.0F);
    const std::vector<float> shares = AngleCircle(geometry, kWholeTurn).shares();
    for (Index row = 0; row < rows_.count; ++row) {
      Row& mean = means_.emplace_back(geometry.columns);
      Row& spread = spreads_.emplace_back(geometry.columns);
      for (const Index projection : all)
        add_to(mean, shares[projection] / kWholeTurn, line(projection, row), 1);
      for (const Index projection : all)
        add_to(spread, shares[projection] / kWholeTurn, change(projection, row), 2);
      for (double& value : spread) value = std::sqrt(value);
    }
  }

  [[nodiscard]] Index rows() const { return rows_.count; }

  // Less the mean, which holds all that is fixed on the detector.
  [[nodiscard]] Row change(Index projection, Index row) const {
    Row values = line(projection, row);
    add_to(values, -1, means_[row], 1);
    return values;
  }

  // Details must be wider than the way that they move between two angles.
  [[nodiscard]] Match symmetry() const {
    const double step = kWholeTurn / static_cast<double>(geometry_.angles.size());
    const double sigma = std::max(1.5, step * static_cast<double>(geometry_.columns) / 4);
    Likeness likeness(geometry_.columns);
    for (const std::vector<Row>* some : {&means_, &spreads_}) {
      for (const Row& row : *some) likeness.add(blurred(row, sigma), blurred(row, sigma));
    }
    return likeness.best_match();
  }

 private:
  static void add_to(Row& sum, double factor, const Row& values, int power) {
    std::ranges::transform(sum, values, sum.begin(), [&](double so_far, double value) {
      return so_far + factor * (power == 2 ? value * value : value);
    });
  }

  [[nodiscard]] Row line(Index projection, Index row) const {
    const std::span<const float> values =
        Images{values_, rows_.count, geometry_.columns}.row(projection, row);
    return {values.begin(), values.end()};
  }

  const Geometry& geometry_;
  FrameRows rows_;
  std::vector<float> values_;
  std::vector<Row> means_;
  std::vector<Row> spreads_;
};

// The energy of some values about their best straight line, which a drift of the beam leaves as it is.
double detrended_energy(const Row& values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  double moment = 0;
  double squares = 0;
  double place = (1 - count) / 2;
  for (const double value : values) {
    sum += value;
    moment += value * place;
    squares += value * value;
    place += 1;
  }
  return squares - sum * sum / count - 12 * moment * moment / (count * (count * count - 1));
}

// The energy of the differences between projections and those at another angle, over that of both.
double mismatch(const Turn& turn, const Geometry& geometry, double center, bool mirrors) {
  const AngleCircle circle(geometry, kWholeTurn);
  const std::vector<Index> order = ascending_order(geometry);
  const Index twice = std::lrint(2 * center);
  const Index first = std::max<Index>(0, twice - geometry.columns + 1);
  const double step = kWholeTurn / static_cast<double>(order.size());
  // So smooth that a small lean of the axis does not count.
  const double sigma = std::max(1.5, static_cast<double>(geometry.columns) / 100);
  double apart = 0;
  double together = 0;
  for (Index i = 0; i < kComparedProjections && twice - first > first + 2; ++i) {
    const Index projection = order[spread(i, kComparedProjections, std::ssize(order))];
    const Neighbours near = circle.neighbours_of(geometry.angles[projection] + (mirrors ? kHalfTurn : step))
                                .value_or(Neighbours{});
    const Index other = near.fraction < 0.5 ? near.before : near.after;
    for (Index row = 0; row < turn.rows() && other != projection; ++row) {
      const auto shared = [&](Index which) {
        const Row all = blurred(turn.change(which, row), sigma);
        return Row(all.begin() + first, all.begin() + twice - first + 1);
      };
      Row mine = shared(projection);
      Row theirs = shared(other);
      if (mirrors) std::ranges::reverse(theirs);
      together += detrended_energy(mine) + detrended_energy(theirs);
      std::ranges::transform(mine, theirs, mine.begin(), std::minus());
      apart += detrended_energy(mine);
    }
  }
  return together > 0 ? apart / together : 0;
}

}  // namespace

double tilted_center(const DeviceImages& scan, const Geometry& geometry) {
  if (const std::optional<Wedge> wedge = AngleCircle(geometry, kWholeTurn).wedge())
    fail<UsageError>(
        "With a tilt, finding the centre needs a whole turn, and the angles leave out {:.1f} degrees.",
        wedge->width / kDegree);
  const Match match = Turn(scan, geometry).symmetry();
  const bool is_symmetric = match.mismatch <= kMostAsymmetry;
  if (!is_symmetric) {
    fail<UsageError>(
        "The centre cannot be found, because the mean of the tilted turn is symmetric about no column. The "
        "rows "
        "that were searched are blank or noise, or the sample moved.");
  }
  return match.center;
}

bool looks_tilted(const DeviceImages& scan, const Geometry& geometry) {
  constexpr double kLeastMismatch = 0.1;
  constexpr double kTimesTheSteps = 4;
  if (geometry.columns < 4 || AngleCircle(geometry, kWholeTurn).wedge()) return false;
  const Turn turn(scan, geometry);
  const Match match = turn.symmetry();
  const auto is_unmirrored = [&](double center) {
    return mismatch(turn, geometry, center, true) >
           std::max(kLeastMismatch, kTimesTheSteps * mismatch(turn, geometry, center, false));
  };
  return match.mismatch <= kMostAsymmetry && is_unmirrored(match.center) &&
         is_unmirrored(geometry.center.value_or(match.center));
}

}  // namespace weft::tomo
