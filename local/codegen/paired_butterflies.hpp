#pragma once

#include "local/codegen/line_formulas.hpp"

namespace weft::codegen {

/// Real transforms join the points k and length - k. In a stage of `count` butterflies, j has the points
/// j + r count, and their partners all lie in butterfly count - j. A thread that takes both joins them in its
/// registers. Butterflies 0 and count / 2 hold their own partners, and go together.
struct PairedButterflies {
  Index radix = 1;
  /// An even number.
  Index count = 2;

  /// For j below count / 2.
  [[nodiscard]] Int partner_of(const Int& j) const;
  /// The points of butterfly j, then those of its partner.
  [[nodiscard]] Points load(const PairSource& source, const Int& line, const Int& j) const;
  void store(const PairSink& sink, const Int& line, const Int& j, const Points& both) const;
};

}  // namespace weft::codegen
