#include "tomo/mirror_triples.hpp"

#include <algorithm>
#include <span>

#include "tomo/angles.hpp"

namespace weft::tomo {
namespace {

using std::numbers::pi;

// By rising angle from the end of the widest gap, which is where a scan of half a turn starts. Of projections
// at nearly one angle only the first stays, since they say nothing of how the sinogram goes on.
std::vector<std::pair<double, Index>> in_sequence(const Geometry& geometry) {
  std::vector<std::pair<double, Index>> all;
  for (const Index i : ascending_order(geometry))
    all.emplace_back(wrapped(geometry.angles[i], kWholeTurn), i);
  std::ranges::sort(all);
  const auto gap_before = [&](std::size_t i) {
    return all[i].first - (i > 0 ? all[i - 1].first : all.back().first - kWholeTurn);
  };
  std::size_t start = 0;
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (gap_before(i) > gap_before(start)) start = i;
  }

  const double least_step = pi / 4 / static_cast<double>(all.size());
  std::vector<std::pair<double, Index>> sequence;
  for (std::size_t i = start; i < start + all.size(); ++i) {
    const auto [angle, projection] = all[i % all.size()];
    const double unwrapped = angle + (i < all.size() ? 0 : kWholeTurn);
    if (sequence.empty() || unwrapped - sequence.back().first >= least_step)
      sequence.emplace_back(unwrapped, projection);
  }
  return sequence;
}

std::vector<ProjectionGroup> circle_of(const Geometry& geometry, Index group) {
  const std::vector<std::pair<double, Index>> sequence = in_sequence(geometry);
  const Index groups = std::ssize(sequence) / group;
  std::vector<ProjectionGroup> circle;
  for (Index i = 0; i < groups; ++i) {
    // What is left over lies in the middle, so that the groups reach both ends.
    const Index first = i * group + (i < groups / 2 ? 0 : std::ssize(sequence) % group);
    ProjectionGroup member;
    for (const auto& [angle, projection] : std::span(sequence).subspan(first, group)) {
      member.angle += angle / static_cast<double>(group);
      member.projections.push_back(projection);
    }
    circle.push_back({wrapped(member.angle, kWholeTurn), member.projections, false});
    circle.push_back({wrapped(member.angle + pi, kWholeTurn), member.projections, true});
  }
  std::ranges::stable_sort(circle, {}, &ProjectionGroup::angle);
  return circle;
}

}  // namespace

std::vector<MirrorTriple> mirror_triples_of(const Geometry& geometry, Index group) {
  const std::vector<ProjectionGroup> circle = circle_of(geometry, group);
  std::vector<MirrorTriple> triples;
  for (std::size_t i = 0; i < circle.size(); ++i) {
    const ProjectionGroup& before = circle[(i + circle.size() - 1) % circle.size()];
    const ProjectionGroup& after = circle[(i + 1) % circle.size()];
    if (circle[i].is_mirrored || !(before.is_mirrored || after.is_mirrored)) continue;
    const double back = wrapped(circle[i].angle - before.angle, kWholeTurn);
    const double ahead = wrapped(after.angle - circle[i].angle, kWholeTurn);
    const double gap = std::max(back, ahead);
    // Angles that were stored in single precision may be a little off.
    if (gap > kWidestStep + 1e-5 || gap == 0) continue;
    triples.push_back(
        {{before, circle[i], after}, {-ahead / (back + ahead), 1, -back / (back + ahead)}, gap});
  }
  return triples;
}

}  // namespace weft::tomo
