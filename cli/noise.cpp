#include "cli/noise.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <mutex>
#include <numeric>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/random.hpp"
#include "core/threads.hpp"
#include "io/pieces.hpp"

namespace weft::cli {
namespace {

// Calls `visit(byte offset, value)` for every real and imaginary part in a box, from several threads, and
// gives the largest number that it returned.
template <class Real, class Visit>
double visit_as(const Noise& noise, const Box& box, Visit visit) {
  const Index parts = is_complex(noise.element) ? 2 : 1;
  const Shape strides = dense_strides(noise.shape);
  const Index length = box.shape.back();
  const Pieces lines(box, length);
  std::mutex mutex;
  double largest = 0;
  in_parallel(lines.count(), length, [&](Index first, Index end) {
    double mine = 0;
    for (Index i = first; i < end; ++i) {
      const Piece line = lines.at(i);
      const Index place =
          std::inner_product(strides.begin(), strides.end(), line.box.start.begin(), Index{0});
      for (Index part = 0; part < length * parts; ++part) {
        const auto value = static_cast<Real>(random_uniform(noise.seed, place * parts + part));
        mine = std::max(mine, visit((line.first * parts + part) * sizeof(Real), value));
      }
    }
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, mine);
  });
  return largest;
}

template <class Visit>
double visit_parts(const Noise& noise, const Box& box, Visit visit) {
  return is_double(noise.element) ? visit_as<double>(noise, box, visit) : visit_as<float>(noise, box, visit);
}

}  // namespace

void Noise::fill(const Box& box, std::span<std::byte> values) const {
  visit_parts(*this, box, [&](std::size_t offset, auto value) {
    std::memcpy(&values[offset], &value, sizeof value);
    return 0.0;
  });
}

double Noise::distance(const Box& box, std::span<const std::byte> values) const {
  return visit_parts(*this, box, [&](std::size_t offset, auto expected) {
    decltype(expected) found = 0;
    std::memcpy(&found, &values[offset], sizeof found);
    return std::isnan(found) ? std::numeric_limits<double>::infinity()
                             : std::abs(static_cast<double>(found) - expected);
  });
}

}  // namespace weft::cli
