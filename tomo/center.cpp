#include <algorithm>
#include <cmath>
#include <weftfft/tomo.hpp>

#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/host_images.hpp"
#include "tomo/mirror_triples.hpp"

namespace weft::tomo {
namespace {

// Each costs columns^2 steps on the host.
constexpr Index kMostComparisons = 32;
// Projections are averaged against noise only over so narrow an angle that they stay alike.
constexpr double kWidestGroup = 2.1 * kDegree;
constexpr double kNegligibleMismatch = 1e-4;

struct Match {
  double center;
  /// The energy of what differs between the two sides, over that of what they share.
  double mismatch;
  /// Whether all the rows that were compared are level.
  bool is_blank;
};

// Sums over the columns that a row shares with another's mirror image, for each centre in half columns.
class Likeness {
 public:
  explicit Likeness(Index columns) : covariance_(2 * columns - 1), variance_(2 * columns - 1) {}

  void add(const Row& direct, const Row& mirrored) {
    const Index columns = std::ssize(direct);
    for (Index twice = 0; twice < std::ssize(variance_); ++twice) {
      const Index first = std::max<Index>(0, twice - columns + 1);
      const Index last = twice - first;
      double sum_a = 0;
      double sum_b = 0;
      double products = 0;
      double squares = 0;
      for (Index j = first; j <= last; ++j) {
        // Any offset would do. This one makes the sums of a level row exactly 0.
        const double a = direct[j] - direct[first];
        const double b = mirrored[twice - j] - mirrored[first];
        sum_a += a;
        sum_b += b;
        products += a * b;
        squares += a * a + b * b;
      }
      const auto count = static_cast<double>(last - first + 1);
      covariance_[twice] += 2 * (products - sum_a * sum_b / count);
      variance_[twice] += squares - (sum_a * sum_a + sum_b * sum_b) / count;
    }
  }

  [[nodiscard]] Match best_match() const {
    // An overlap that holds little of the object can match by chance.
    const double doubt = 0.01 * std::ranges::max(variance_);
    const auto score = [&](Index twice, double added) {
      return covariance_[twice] / (variance_[twice] + added);
    };
    const Index margin = std::max<Index>(1, std::ssize(variance_) / 32);
    Index best = margin;
    for (Index twice = margin; twice < std::ssize(variance_) - margin; ++twice) {
      if (score(twice, doubt) > score(best, doubt)) best = twice;
    }
    const double below = score(best - 1, 0);
    const double above = score(best + 1, 0);
    const double bend = 2 * score(best, 0) - below - above;
    const double vertex = bend > 0 ? std::clamp((above - below) / (2 * bend), -1.0, 1.0) : 0;
    const double peak = score(best, 0) + (above - below) * vertex / 4;
    return {(static_cast<double>(best) + vertex) / 2, score(best, doubt) > 0 ? 1 / peak - 1 : HUGE_VAL,
            doubt == 0};
  }

 private:
  Row covariance_;
  Row variance_;
};

Match match_across(const DeviceImages& scan, const Geometry& geometry,
                   const std::vector<MirrorTriple>& triples) {
  const Index rows = std::min(geometry.rows, kMostComparisons / std::min<Index>(std::ssize(triples), 8));
  const Index used_triples = std::min(std::ssize(triples), kMostComparisons / rows);
  Likeness likeness(geometry.columns);
  for (Index i = 0; i < used_triples * rows; ++i) {
    const MirrorTriple& triple = triples[spread(i / rows, used_triples, std::ssize(triples))];
    const Index row = spread(i % rows, rows, geometry.rows);
    Row direct(geometry.columns);
    Row mirrored(geometry.columns);
    for (std::size_t s = 0; s < triple.groups.size(); ++s) {
      const ProjectionGroup& member = triple.groups.at(s);
      const double weight = (member.is_mirrored ? -1 : 1) * triple.weights.at(s) /
                            static_cast<double>(member.projections.size());
      Row& sum = member.is_mirrored ? mirrored : direct;
      for (const Index projection : member.projections) {
        std::ranges::transform(sum, scan.finite_row(projection, row), sum.begin(),
                               [&](double so_far, double value) { return so_far + weight * value; });
      }
    }
    // Details must be wider than the way that they move between two angles.
    const double sigma = std::max(1.5, 0.8 * triple.gap * static_cast<double>(geometry.columns));
    likeness.add(blurred(direct, sigma), blurred(mirrored, sigma));
  }
  return likeness.best_match();
}

[[noreturn]] void explain_angles(const Geometry& geometry) {
  if (const std::optional<Wedge> wedge = AngleCircle(geometry, kHalfTurn).wedge()) {
    fail<UsageError>(
        "Finding the centre needs angles that span half a turn, and these leave out {:.1f} degrees.",
        wedge->width / kDegree);
  }
  fail<UsageError>(
      "Finding the centre needs angles in steps of at most {:.0f} degrees. Give the centre instead.",
      kWidestStep / kDegree);
}

// A sample makes neighbouring columns alike, and noise does not.
[[noreturn]] void explain_mismatch(const DeviceImages& scan, const Geometry& geometry, const Match& match) {
  const std::vector<Index> order = ascending_order(geometry);
  const Index rows = std::min(geometry.rows, kMostComparisons);
  double variance = 0;
  double noise = 0;
  for (Index i = 0; i < rows; ++i) {
    Variation row;
    for (const double value :
         scan.finite_row(order[spread(i, rows, std::ssize(order))], spread(i, rows, geometry.rows)))
      row.add(value);
    variance += row.variance();
    noise += row.noise();
  }
  if (match.is_blank || variance < 1.5 * noise) {
    fail<UsageError>(
        "The centre cannot be found, because the rows that were searched are blank or noise. If the sample "
        "is in other rows or very faint, give the centre.");
  }
  fail<UsageError>(
      "The rows show a sample, but about no centre do opposite projections mirror each other. The angles are "
      "wrong, the rotation stopped early, or the sample moved. Giving a centre mends none of these.");
}

}  // namespace

double find_center(const Device& device, const Geometry& geometry, View sinograms, Stream stream) {
  check(geometry);
  if (geometry.columns < 4)
    fail<UsageError>("Finding the centre needs 4 columns, and there are {}.", geometry.columns);
  const DeviceImages scan(device, {geometry.rows, geometry.columns}, sinograms, "sinograms", stream,
                          std::ssize(geometry.angles));

  std::vector<MirrorTriple> triples = mirror_triples_of(geometry, 1);
  if (triples.empty()) explain_angles(geometry);
  Match best = match_across(scan, geometry, triples);
  // Twice the group cuts noise to a half or a quarter. Any other mismatch stays, and then details are worth
  // more.
  for (Index group = 2; best.mismatch > kNegligibleMismatch; group *= 2) {
    triples = mirror_triples_of(geometry, group);
    std::erase_if(triples, [](const MirrorTriple& triple) { return triple.gap > kWidestGroup; });
    if (triples.empty()) break;
    const Match smoother = match_across(scan, geometry, triples);
    if (!(smoother.mismatch < 0.65 * best.mismatch)) break;
    best = smoother;
  }
  if (!(best.mismatch <= 1)) explain_mismatch(scan, geometry, best);
  return best.center;
}

}  // namespace weft::tomo
