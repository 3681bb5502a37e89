#include "verify/accuracy.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"

namespace weft {

Errors ErrorSums::relative() const {
  // A maximum drops a NaN, but the sum keeps it.
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!std::isfinite(error)) return {kInfinity, kInfinity};
  if (error == 0) return {};
  return {std::sqrt(error / reference), std::sqrt(largest_error / largest_reference)};
}

Errors errors_of(const Values& got, const Values& reference) {
  if (got.size() != reference.size()) {
    fail<UsageError>("Cannot compare {} values with a reference of {}.", got.size(), reference.size());
  }
  ErrorSums sums;
  for (std::size_t i = 0; i < got.size(); ++i) sums.add(got[i], reference[i]);
  return sums.relative();
}

}  // namespace weft
