#pragma once

#include <optional>
#include <weftfft/types.hpp>

#include "core/element.hpp"

namespace weft {

/// The number of points in one transform: the product of the extents, batch axes aside.
Index points_of(const Transform& checked_transform);

/// Whether no transformed axis has a length with a prime factor above 13.
bool has_smooth_lengths(const Transform& checked_transform);

/// pyvkfft's bound on max|error| / max|reference|.
double error_bound(Element precision, double points, bool smooth);
double error_bound(const Transform& checked_transform);

/// The relative L2 error that a tolerance leaves for a transform's own rounding.
constexpr double rounding_error(Element precision) { return is_double(precision) ? 2e-15 : 1e-6; }

/// Throws UsageError for a tolerance that is no number between 0 and 1. `precision` is that of the
/// arithmetic, if there is any, and then the tolerance must also allow for its rounding.
std::optional<double> checked_tolerance(std::optional<double> tolerance, std::optional<Element> precision);

}  // namespace weft
