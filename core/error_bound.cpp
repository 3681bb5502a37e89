#include "core/error_bound.hpp"

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {

Index points_of(const Transform& checked_transform) {
  Index points = 1;
  for (std::size_t axis = 0; axis < checked_transform.shape.size(); ++axis) {
    if (checked_transform.kinds[axis] != Kind::none) points *= checked_transform.shape[axis];
  }
  return points;
}

bool has_smooth_lengths(const Transform& checked_transform) {
  return is_smooth(points_of(checked_transform), 13);
}

double error_bound(Element precision, double points, bool smooth) {
  const double digits = std::log10(points);
  const double bound = is_double(precision) ? 5e-15 + 5e-16 * digits : 2e-6 + 5e-7 * digits;
  return smooth ? bound : 2 * bound;
}

double error_bound(const Transform& checked_transform) {
  return error_bound(checked_transform.element, static_cast<double>(points_of(checked_transform)),
                     has_smooth_lengths(checked_transform));
}

std::optional<double> checked_tolerance(std::optional<double> tolerance, std::optional<Element> precision) {
  if (!tolerance) return {};
  if (std::isnan(*tolerance) || *tolerance <= 0 || *tolerance >= 1)
    fail<UsageError>("The tolerance is {:g}. It is a relative error, so it must be above 0 and below 1.",
                     *tolerance);
  if (precision && *tolerance < rounding_error(*precision)) {
    fail<UsageError>("The tolerance is {:g}, and {} arithmetic can keep to no less than {:g}.{}", *tolerance,
                     name_of(real_of(*precision)), rounding_error(*precision),
                     is_double(*precision) ? "" : " Use f64.");
  }
  return tolerance;
}

}  // namespace weft
