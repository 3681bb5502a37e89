#pragma once

#include <array>
#include <cmath>
#include "tomo/likeness.hpp"

namespace weft::tomo {

struct Center {
  double column = 0;
  /// Its standard deviation.
  double uncertainty = 0;
};

/// Compares an upright scan's projections with the mirror images of their opposites. The source and the
/// geometry must outlive it.
class MirrorSearch {
 public:
  MirrorSearch(const RowSource& source, const Geometry& geometry);

  /// Throws UsageError, which names the cause, where no centre stands out.
  [[nodiscard]] Center center() const;
  /// As in Match.
  [[nodiscard]] double mismatch() const { return best_ ? best_->all.mismatch : HUGE_VAL; }
  /// The columns by which the centre moves from one of the source's rows to the next, where the rows' own
  /// centres clearly lie on such a line, and else 0.
  [[nodiscard]] double slope() const;

 private:
  struct Comparison {
    Match all;
    double uncertainty;
    /// Of the rows that match by themselves: the row, and its centre.
    std::vector<std::array<double, 2>> centers;
  };

  [[nodiscard]] std::optional<Comparison> compare(Index group) const;
  [[noreturn]] void explain_mismatch() const;

  const RowSource& source_;
  const Geometry& geometry_;
  std::optional<Comparison> best_;
};

}  // namespace weft::tomo
