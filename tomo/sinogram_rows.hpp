#pragma once

#include <vector>
#include <weftfft/tomo.hpp>

#include "device/driver.hpp"

namespace weft::tomo {

using Row = std::vector<double>;

/// With a Gaussian, whose weights are scaled alike for any row.
Row blurred(const Row& row, double sigma);

/// Brings single rows of a caller's sinograms to the host.
class SinogramRows {
 public:
  /// Checks the arguments.
  SinogramRows(const Device& device, const Geometry& geometry, const View& sinograms, Stream stream);

  /// Adds a row, times `weight`, to `sum`. A value that is not finite counts as its left neighbour.
  void add(Index projection, Index row, double weight, Row& sum) const;

 private:
  Driver& driver_;
  Index rows_;
  Index columns_;
  Address data_;
  Stream stream_;
};

}  // namespace weft::tomo
