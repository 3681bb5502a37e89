#include "tomo/whole_turn.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "core/fail.hpp"
#include "tomo/angles.hpp"
#include "tomo/likeness.hpp"

namespace weft::tomo {
namespace {

// Noise alone comes to about 2.
constexpr double kMostAsymmetry = 0.6;
constexpr Index kComparedProjections = 24;
constexpr double kSlopeSigma = 2.5;

// Less their mean, which is all that a beam with a tilted profile adds.
Row slopes_of(const Row& values) {
  const Row smooth = blurred(values, kSlopeSigma);
  const double mean = (smooth.back() - smooth.front()) / static_cast<double>(smooth.size() - 1);
  Row slopes(smooth.size());
  for (std::size_t i = 1; i + 1 < smooth.size(); ++i) slopes[i] = (smooth[i + 1] - smooth[i - 1]) / 2 - mean;
  return slopes;
}

// A few rows of all the projections that are used.
class Turn {
 public:
  Turn(const RowSource& scan, const Geometry& geometry)
      : geometry_(geometry), rows_(spread_rows(0, geometry.rows)) {
    for (Index projection = 0; projection < std::ssize(geometry.angles); ++projection) {
      for (Index row = 0; row < rows_.count; ++row) {
        for (const double value : scan(projection, rows_.first + row * rows_.step))
          values_.push_back(static_cast<float>(value));
      }
    }
    shares_ = AngleCircle(geometry, kWholeTurn).shares();
    for (Index row = 0; row < rows_.count; ++row) means_.push_back(harmonic(row, 0).front());
  }

  [[nodiscard]] Index rows() const { return rows_.count; }

  // Less the mean, which holds all that is fixed on the detector.
  [[nodiscard]] Row change(Index projection, Index row) const {
    Row values(geometry_.columns);
    std::ranges::transform(line(projection, row), means_[row], values.begin(), std::minus());
    return values;
  }

  // The mean is symmetric for any sample, but has the flat's flaws. The first harmonic has none, and is
  // nearly symmetric. In higher ones, the layers of a sample blur each other.
  [[nodiscard]] Match symmetry() const {
    const auto in_harmonic = [&](Index order) {
      Likeness likeness(geometry_.columns);
      for (Index row = 0; row < rows_.count; ++row) {
        const auto [re, im] = harmonic(row, order);
        Row left = slopes_of(re);
        Row right = left;
        if (order == 0) std::ranges::transform(left, right.begin(), std::negate());
        if (order > 0)
          std::ranges::transform(left, slopes_of(im), left.begin(),
                                 [](double a, double b) { return std::hypot(a, b); });
        likeness.add(left, order == 0 ? right : left);
      }
      // So few rows could match by chance in a narrower overlap.
      return likeness.best_match(/*parts=*/4);
    };
    const Match of_mean = in_harmonic(0);
    return of_mean.mismatch < kMostAsymmetry / 6
               ? of_mean
               : std::ranges::min({of_mean, in_harmonic(1)}, {}, &Match::mismatch);
  }

 private:
  // Its real and its imaginary part, for each column. Uneven angles would let the mean into the others.
  [[nodiscard]] std::array<Row, 2> harmonic(Index row, Index order) const {
    const Row level = order > 0 ? means_[row] : Row(geometry_.columns);
    std::array<Row, 2> parts{Row(level.size()), Row(level.size())};
    for (Index projection = 0; projection < std::ssize(shares_); ++projection) {
      const std::complex<double> weight = std::polar(
          shares_[projection] / kWholeTurn, static_cast<double>(order) * geometry_.angles[projection]);
      const std::span<const float> values = line(projection, row);
      for (std::size_t column = 0; column < level.size(); ++column) {
        parts[0][column] += weight.real() * (values[column] - level[column]);
        parts[1][column] += weight.imag() * (values[column] - level[column]);
      }
    }
    return parts;
  }

  [[nodiscard]] std::span<const float> line(Index projection, Index row) const {
    return Images{values_, rows_.count, geometry_.columns}.row(projection, row);
  }

  const Geometry& geometry_;
  FrameRows rows_;
  std::vector<float> values_;
  std::vector<float> shares_;
  std::vector<Row> means_;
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
  const double step = kWholeTurn / static_cast<double>(order.size());
  // So smooth that a small lean of the axis does not count.
  const double sigma = std::max(1.5, static_cast<double>(geometry.columns) / 100);
  // Blurring bends a row near its ends, where its mirror image has none.
  const Index first = std::max<Index>(0, twice - geometry.columns + 1) + std::lrint(2 * sigma);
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

Center tilted_center(const RowSource& scan, const Geometry& geometry) {
  if (geometry.columns < 4)
    fail<UsageError>("Finding the centre needs 4 columns, and there are {}.", geometry.columns);
  if (const std::optional<Wedge> wedge = AngleCircle(geometry, kWholeTurn).wedge())
    fail<UsageError>(
        "With a tilt, finding the centre needs a whole turn, and the angles leave out {:.1f} degrees.",
        wedge->width / kDegree);
  const Turn turn(scan, geometry);
  const Match match = turn.symmetry();
  const bool is_symmetric = match.mismatch <= kMostAsymmetry;
  if (!is_symmetric) {
    fail<UsageError>(
        "The centre cannot be found, because the tilted turn is symmetric about no column in the middle half "
        "of the detector. The rows that were searched are blank or noise, or the sample moved.");
  }
  // A row is compared with itself, so each difference counts twice.
  return {match.center,
          match.uncertainty(static_cast<double>(turn.rows()) / 2, geometry.columns, kSlopeSigma)};
}

bool looks_tilted(const RowSource& scan, const Geometry& geometry) {
  constexpr double kLeastMismatch = 0.1;
  constexpr double kTimesTheSteps = 4;
  if (geometry.columns < 4 || AngleCircle(geometry, kWholeTurn).wedge()) return false;
  const Turn turn(scan, geometry);
  const Match match = turn.symmetry();
  const auto is_unmirrored = [&](double center) {
    return mismatch(turn, geometry, center, true) >
           std::max(kLeastMismatch, kTimesTheSteps * mismatch(turn, geometry, center, false));
  };
  if (!(match.mismatch <= kMostAsymmetry && is_unmirrored(match.center) &&
        is_unmirrored(geometry.center.value_or(match.center))))
    return false;
  // Both centres may be wrong: a half acquisition's axis lies outside the columns that symmetry() searches,
  // and a given centre may be a guess.
  try {
    return is_unmirrored(MirrorSearch(scan, geometry).center().column);
  } catch (const UsageError&) {
    return true;
  }
}

}  // namespace weft::tomo
