#include "cli/finite_values.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/element.hpp"
#include "io/pieces.hpp"

namespace weft::cli {
namespace {

template <class Sum, class Real>
Sum sum_of_squares(std::span<const Real> parts) {
  return std::transform_reduce(parts.begin(), parts.end(), Sum{}, std::plus(), [](Sum x) { return x * x; });
}

template <class Real>
std::optional<NonFiniteValue> add_as(long double& squares, const Box& box, std::span<const std::byte> bytes) {
  const std::span parts(reinterpret_cast<const Real*>(bytes.data()), bytes.size() / sizeof(Real));
  const auto sum = sum_of_squares<double>(parts);
  if (!std::isfinite(sum)) {
    const auto found = std::ranges::find_if(parts, [](Real part) { return !std::isfinite(part); });
    if (found != parts.end()) {
      const Index element = (found - parts.begin()) / (std::ssize(parts) / box.size());
      return NonFiniteValue{Pieces(box, 1).at(element).box.start, std::isnan(*found)};
    }
  }
  // Long doubles are slow, so they serve only where the squares of doubles may have left the range.
  const bool is_in_range = std::is_same_v<Real, float> || (std::isfinite(sum) && sum > 1e-280);
  squares += is_in_range ? sum : sum_of_squares<long double>(parts);
  return {};
}

}  // namespace

std::optional<NonFiniteValue> NormMeter::add(const Box& box, Element element,
                                             std::span<const std::byte> values) {
  return is_double(element) ? add_as<double>(squares_, box, values) : add_as<float>(squares_, box, values);
}

double NormMeter::rms(const Communicator& comm, Index size) const {
  const std::vector<long double> all = comm.gather(squares_);
  return static_cast<double>(std::sqrt(std::accumulate(all.begin(), all.end(), 0.0L) / size));
}

}  // namespace weft::cli
