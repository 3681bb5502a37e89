#include "tomo/center.hpp"

#include <algorithm>
#include <weftfft/tomo.hpp>

#include "core/threads.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/mirror_triples.hpp"
#include "tomo/whole_turn.hpp"

namespace weft::tomo {
namespace {

// Each costs columns^2 steps on the host.
constexpr Index kMostComparisons = 64;
constexpr Index kMostRows = 16;
// Projections are averaged against noise only over so narrow an angle that they stay alike.
constexpr double kWidestGroup = 2.1 * kDegree;
constexpr double kNegligibleMismatch = 1e-4;
// A beam that drifts sideways leaves a ramp of attenuation, which would pass for a shift of a weak sample.
constexpr double kSteepestDrift = 0.1;

// What lies on the one side of the circle, and what lies on the mirrored side.
std::array<Row, 2> sides_of(const RowSource& source, const MirrorTriple& triple, Index row, Index columns) {
  std::array<Row, 2> sides{Row(columns), Row(columns)};
  for (std::size_t s = 0; s < triple.groups.size(); ++s) {
    const ProjectionGroup& member = triple.groups.at(s);
    const double weight =
        (member.is_mirrored ? -1 : 1) * triple.weights.at(s) / static_cast<double>(member.projections.size());
    Row& sum = sides.at(member.is_mirrored ? 1 : 0);
    for (const Index projection : member.projections) {
      std::ranges::transform(sum, source(projection, row), sum.begin(),
                             [&](double so_far, double value) { return so_far + weight * value; });
    }
  }
  return sides;
}

double median_of(const Row& values) { return quantile({values.begin(), values.end()}, 0.5); }

// The standard deviation that the values' median distance from their median stands for.
double scatter_of(Row values) {
  const double middle = median_of(values);
  for (double& value : values) value = std::abs(value - middle);
  return 1.48 * median_of(values);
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

}  // namespace

MirrorSearch::MirrorSearch(const RowSource& source, const Geometry& geometry)
    : source_(source), geometry_(geometry), best_(geometry.columns < 4 ? std::nullopt : compare(1)) {
  // Twice the group cuts noise to a half or a quarter. Any other mismatch stays, and then details are worth
  // more.
  for (Index group = 2; best_ && mismatch() > kNegligibleMismatch; group *= 2) {
    std::optional<Comparison> smoother = compare(group);
    if (!smoother || !(smoother->all.mismatch < 0.65 * mismatch())) break;
    best_ = std::move(smoother);
  }
}

std::optional<MirrorSearch::Comparison> MirrorSearch::compare(Index group) const {
  std::vector<MirrorTriple> triples = mirror_triples_of(geometry_, group);
  if (group > 1) std::erase_if(triples, [](const MirrorTriple& triple) { return triple.gap > kWidestGroup; });
  if (triples.empty()) return {};
  const Index columns = geometry_.columns;
  const Index rows =
      std::min({geometry_.rows, kMostRows, kMostComparisons / std::min<Index>(std::ssize(triples), 8)});
  const Index used = std::min(std::ssize(triples), kMostComparisons / rows);
  std::vector<std::array<Row, 2>> sides;
  Row sigmas;
  for (Index i = 0; i < used; ++i) {
    const MirrorTriple& triple = triples[spread(i, used, std::ssize(triples))];
    // Details must be wider than the way that they move between two angles, unless one is the exact opposite.
    const auto [nearer, farther] = std::minmax({-triple.weights.front(), -triple.weights.back()});
    sigmas.push_back(
        std::max(1.5, 0.8 * triple.gap * std::sqrt(nearer / farther) * static_cast<double>(columns)));
    for (Index row = 0; row < rows; ++row)
      sides.push_back(sides_of(source_, triple, spread(row, rows, geometry_.rows), columns));
  }
  // Blurring flattens a slope at the ends of a row, which would draw a centre that is near them outwards.
  const Index ends = std::min<Index>(3, columns / 20);
  const auto inner = [&](const Row& row, double sigma) {
    const Row smooth = blurred(row, sigma);
    return Row(smooth.begin() + ends, smooth.end() - ends);
  };
  const auto best_of = [&](const Likeness& likeness) {
    Match match = likeness.best_match();
    match.center += static_cast<double>(ends);
    return match;
  };
  std::vector<Likeness> by_row(rows, Likeness(columns - 2 * ends, kSteepestDrift));
  in_parallel(rows, used * columns * columns, [&](Index first, Index end) {
    for (Index i = first * used; i < end * used; ++i) {
      const auto& [direct, mirrored] = sides[i % used * rows + i / used];
      by_row[i / used].add(inner(direct, sigmas[i % used]), inner(mirrored, sigmas[i % used]));
    }
  });

  Likeness all(columns - 2 * ends, kSteepestDrift);
  std::vector<std::array<double, 2>> centers;
  Row own;
  for (Index row = 0; row < rows; ++row) {
    all.add(by_row[row]);
    const Match match = best_of(by_row[row]);
    if (!(match.mismatch < 0.5)) continue;
    centers.push_back({static_cast<double>(spread(row, rows, geometry_.rows)), match.center});
    own.push_back(match.center);
  }
  const Match match = best_of(all);
  // The two triples of half a turn share their projections.
  const double by_noise =
      match.uncertainty(static_cast<double>(rows * std::max<Index>(1, used / 2)), columns, median_of(sigmas));
  const double by_rows = own.size() > 2 ? scatter_of(own) / std::sqrt(own.size()) : 0;
  return Comparison{match, std::max(by_noise, by_rows), centers};
}

// A sample makes neighbouring columns alike, and noise does not.
void MirrorSearch::explain_mismatch() const {
  const std::vector<Index> order = ascending_order(geometry_);
  const Index rows = std::min(geometry_.rows, 2 * kMostRows);
  double variance = 0;
  double noise = 0;
  for (Index i = 0; i < rows; ++i) {
    Variation row;
    for (const double value :
         source_(order[spread(i, rows, std::ssize(order))], spread(i, rows, geometry_.rows)))
      row.add(value);
    variance += row.variance();
    noise += row.noise();
  }
  if (best_.value().all.is_blank || variance < 1.5 * noise) {
    fail<BlankRows>(
        "The centre cannot be found, because the rows that were searched are blank or noise. If the sample "
        "is in other rows or very faint, give the centre.");
  }
  fail<UsageError>(
      "The rows show a sample, but about no centre do opposite projections mirror each other. The angles are "
      "wrong, the rotation stopped early, or the sample moved. Giving a centre mends none of these, and "
      "helps only with an axis at the very edge.");
}

Center MirrorSearch::center() const {
  if (geometry_.columns < 4)
    fail<UsageError>("Finding the centre needs 4 columns, and there are {}.", geometry_.columns);
  if (!best_) explain_angles(geometry_);
  if (!(mismatch() <= 1)) explain_mismatch();
  return {best_->all.center, best_->uncertainty};
}

// The median of the slopes between all pairs of rows, which a few wrong centres do not move.
double MirrorSearch::slope() const {
  if (!best_ || best_->centers.size() < 4) return 0;
  const std::vector<std::array<double, 2>>& centers = best_->centers;
  Row slopes;
  for (std::size_t i = 0; i < centers.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      slopes.push_back((centers[i][1] - centers[j][1]) / (centers[i][0] - centers[j][0]));
  }
  const double slope = median_of(slopes);
  Row rests;
  for (const auto& [row, center] : centers) rests.push_back(center - slope * row);
  return std::abs(slope) * (centers.back()[0] - centers.front()[0]) > 4 * scatter_of(rests) ? slope : 0;
}

double find_center(const Device& device, const Geometry& geometry, View sinograms, Stream stream) {
  check(geometry);
  const DeviceImages scan(device, {geometry.rows, geometry.columns}, sinograms, "sinograms", stream,
                          std::ssize(geometry.angles));
  const RowSource rows = scan.rows();
  return (geometry.tilt != 0 ? tilted_center(rows, geometry) : MirrorSearch(rows, geometry).center()).column;
}

}  // namespace weft::tomo
