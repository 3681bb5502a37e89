#include "dist/wire_bits.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/element.hpp"
#include "core/error_bound.hpp"
#include "core/wire_format.hpp"

namespace weft {
namespace {

// In any mode. Outside the fast one, the output may go back through all the transposes.
Index most_exchanges(const Problem& problem, const Decomposition& decomposition) {
  if (problem.is_redistribution) return problem.input_boxes.size() > 1 ? 1 : 0;
  const Index transposes = std::ssize(decomposition.stages) - 1;
  const Index there = transposes + (reshapes_input(problem, decomposition) ? 1 : 0);
  if (problem.filter) return 2 * there;
  if (problem.output_like_input) return there + std::max<Index>(1, transposes);
  return there + (problem.output_boxes.empty() ? 0 : 1);
}

// By how much a transform can raise a relative error. It is orthogonal but for the weights of its end points.
double condition_number(const Transform& transform) {
  double condition = 1;
  for (const Kind kind : transform.kinds) {
    const bool weights_an_end =
        kind == Kind::dct2 || kind == Kind::dct3 || kind == Kind::dst2 || kind == Kind::dst3;
    if (kind == Kind::r2c || (weights_an_end && transform.norm != Norm::ortho))
      condition *= std::numbers::sqrt2;
    if (kind == Kind::dct1 && transform.norm != Norm::ortho) condition *= 2;
  }
  return condition;
}

}  // namespace

int wire_bits(const Problem& problem, const Decomposition& decomposition) {
  if (!problem.tolerance) return 0;
  const auto exchanges = static_cast<double>(most_exchanges(problem, decomposition));
  const Element precision = real_of(problem.transform.element);
  const double left = *problem.tolerance - (problem.is_redistribution ? 0 : rounding_error(precision));
  for (const int bits : kMantissaBits) {
    if (exchanges == 0 || bits >= 8 * bytes_of(precision)) break;
    if (std::expm1(exchanges * group_error(bits)) * condition_number(problem.transform) <= left) return bits;
  }
  return 0;
}

}  // namespace weft
