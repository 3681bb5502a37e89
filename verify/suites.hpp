#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "verify/case.hpp"

namespace weft::verify {

enum class Suite { quick, hard, wire, full };

inline Names names_of(Suite) { return {"suite", {"quick", "hard", "wire", "full"}}; }

/// Visits a suite's cases in a fixed order, in which those that can share a reference are neighbours. A case
/// on several ranks leaves its grid open, and stands for one on each grid.
void for_each_case(Suite suite, const std::function<void(Case)>& visit);

/// A transform on which other GPU and MPI FFT libraries have failed.
struct HardTransform {
  std::vector<Kind> kinds;
  Element precision = f32;
  Shape shape;
  int ranks = 1;
};

std::vector<HardTransform> hard_transforms();

}  // namespace weft::verify
