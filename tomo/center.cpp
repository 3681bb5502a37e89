#include <algorithm>
#include <cmath>
#include <weftfft/tomo.hpp>

#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/host_images.hpp"
#include "tomo/likeness.hpp"
#include "tomo/mirror_triples.hpp"
#include "tomo/whole_turn.hpp"

namespace weft::tomo {
namespace {

// Each costs columns^2 steps on the host.
constexpr Index kMostComparisons = 32;
// Projections are averaged against noise only over so narrow an angle that they stay alike.
constexpr double kWidestGroup = 2.1 * kDegree;
constexpr double kNegligibleMismatch = 1e-4;
// A beam that drifts sideways leaves a ramp of attenuation, which would pass for a shift of a weak sample.
constexpr double kSteepestDrift = 0.1;

Match match_across(const DeviceImages& scan, const Geometry& geometry,
                   const std::vector<MirrorTriple>& triples) {
  const Index rows = std::min(geometry.rows, kMostComparisons / std::min<Index>(std::ssize(triples), 8));
  const Index used_triples = std::min(std::ssize(triples), kMostComparisons / rows);
  Likeness likeness(geometry.columns, kSteepestDrift);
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
    fail<BlankRows>(
        "The centre cannot be found, because the rows that were searched are blank or noise. If the sample "
        "is in other rows or very faint, give the centre.");
  }
  fail<UsageError>(
      "The rows show a sample, but about no centre do opposite projections mirror each other. The angles are "
      "wrong, the rotation stopped early, or the sample moved. Giving a centre mends none of these, and "
      "helps only with an axis at the very edge.");
}

}  // namespace

double find_center(const Device& device, const Geometry& geometry, View sinograms, Stream stream) {
  check(geometry);
  if (geometry.columns < 4)
    fail<UsageError>("Finding the centre needs 4 columns, and there are {}.", geometry.columns);
  const DeviceImages scan(device, {geometry.rows, geometry.columns}, sinograms, "sinograms", stream,
                          std::ssize(geometry.angles));

  if (geometry.tilt != 0) return tilted_center(scan, geometry);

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
