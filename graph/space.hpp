#pragma once

#include <weftfft/space.hpp>

#include "graph/ranks.hpp"
#include "local/formula/statements.hpp"

namespace weft {

/// What stands behind a public Space.
struct detail::SpaceState {
  Domain domain;
  std::shared_ptr<const Ranks> ranks = std::make_shared<const Ranks>();

  /// Throws UsageError for a space that has been moved from.
  static const SpaceState& of(const Space& space);
  [[nodiscard]] Space wrap() const { return Space(std::make_shared<const SpaceState>(*this)); }
};

/// For the output of a checked transform, of which a rank has that box.
Domain spectrum_domain(const Transform& transform, const Box& box);

}  // namespace weft
