#pragma once

#include <vector>

#include "dist/machine.hpp"
#include "local/pass.hpp"

// The part of the model of time that concerns one device. A kernel takes as long as its trip through memory
// or as its arithmetic, whichever is longer.
namespace weft {

/// What it takes to transform one line.
struct LineCost {
  double flops = 0;
  /// More than one where the line does not fit a block.
  int trips = 1;
  bool can_fuse = false;
};

LineCost line_cost(Kind kind, Index length, Element precision, const Limits& limits);

class PassModel {
 public:
  /// Both must outlive the model.
  PassModel(const Transform& transform, const Machine& machine);

  /// The seconds of each kernel that transforms these axes of a box, in this order. There is at least one,
  /// since a stage without passes copies.
  [[nodiscard]] std::vector<double> kernels(const Form& box, std::vector<int> axes, bool may_fuse) const;

 private:
  [[nodiscard]] std::vector<double> kernels_in_order(Form box, const std::vector<int>& axes,
                                                     bool may_fuse) const;

  const Transform& transform_;
  const Machine& machine_;
  Shape spectrum_;
  /// For each axis.
  std::vector<LineCost> lines_;
};

/// For a rank to read and write so many bytes, while the others on its device do the same.
double copy_seconds(double bytes, const Machine& machine);

}  // namespace weft
