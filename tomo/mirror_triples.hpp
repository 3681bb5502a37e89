#pragma once

#include <array>
#include <numbers>
#include <vector>
#include <weftfft/tomo.hpp>

// A projection, mirrored about the centre, is the projection half a turn later. So the projections and their
// mirror images fill one circle of angles, and with the right centre each lies between its neighbours.
namespace weft::tomo {

inline constexpr double kWidestStep = std::numbers::pi / 12;

/// The mean of some neighbouring projections, on that circle.
struct ProjectionGroup {
  double angle = 0;
  std::vector<Index> projections{};
  bool is_mirrored = false;
};

/// A group and its neighbours, of which one or both are mirrored. The weighted sum of the three is 0.
struct MirrorTriple {
  std::array<ProjectionGroup, 3> groups;
  std::array<double, 3> weights;
  /// The wider of the two, and at most kWidestStep.
  double gap;
};

/// With `group` projections in each group. Half a turn has two triples, and less has none.
std::vector<MirrorTriple> mirror_triples_of(const Geometry& geometry, Index group);

}  // namespace weft::tomo
