#pragma once

#include <weftfft/error.hpp>

#include "tomo/host_images.hpp"

namespace weft::tomo {

/// The centre cannot be found in these rows, but others may show a sample.
struct BlankRows : UsageError {
  using UsageError::UsageError;
};

struct Match {
  double center;
  /// The energy of what differs between the two sides, over that of what they share.
  double mismatch;
  /// Whether all the rows that were compared are level.
  bool is_blank;
  /// The centre's standard deviation, if all that differs were one independent value.
  double deviation;
  /// How far a ramp that cannot be told from the sample may have moved it.
  double bias = 0;

  /// The standard deviation from so many independent rows of those columns, which were blurred by `sigma`.
  [[nodiscard]] double uncertainty(double rows, Index columns, double sigma) const;
};

/// Sums over the columns that a row shares with another's mirror image, for each centre in half columns.
class Likeness {
 public:
  /// A row's level does not count. `drift` is the most that a ramp which is no part of the sample may rise
  /// from edge to edge.
  explicit Likeness(Index columns, double drift = 0)
      : steepest_(drift / static_cast<double>(columns)),
        plain_(2 * columns - 1),
        without_ramps_(2 * columns - 1) {}

  void add(const Row& direct, const Row& mirrored);
  void add(const Likeness& other);
  /// Among the centres that are at least one such part of the width from the edges.
  [[nodiscard]] Match best_match(Index parts = 32) const;

 private:
  struct Sums {
    explicit Sums(Index centers) : covariance(centers), variance(centers) {}
    [[nodiscard]] Match best_match(Index parts) const;

    Row covariance;
    Row variance;
  };

  double steepest_;
  Sums plain_;
  Sums without_ramps_;
};

}  // namespace weft::tomo
