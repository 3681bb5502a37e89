#pragma once

#include "tomo/host_images.hpp"

namespace weft::tomo {

struct Match {
  double center;
  /// The energy of what differs between the two sides, over that of what they share.
  double mismatch;
  /// Whether all the rows that were compared are level.
  bool is_blank;
};

/// Sums over the columns that a row shares with another's mirror image, for each centre in half columns.
class Likeness {
 public:
  explicit Likeness(Index columns) : covariance_(2 * columns - 1), variance_(2 * columns - 1) {}

  void add(const Row& direct, const Row& mirrored);
  /// Among the centres that are at least one such part of the width from the edges.
  [[nodiscard]] Match best_match(Index parts = 32) const;

 private:
  Row covariance_;
  Row variance_;
};

}  // namespace weft::tomo
