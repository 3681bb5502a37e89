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
#include "core/transform.hpp"
#include "io/pieces.hpp"

namespace weft::cli {
namespace {

// Frequency zero of an r2c axis, and the highest of an even length, hold both X[k] and X[-k] = conj(X[k]).
// Zeros have that symmetry whichever modes are kept, and so has a real value at k = 0.
bool is_zero_by_symmetry(const Transform& transform, int real_axis, const Shape& position,
                         bool is_imaginary) {
  if (position[real_axis] != 0 && 2 * position[real_axis] != transform.shape[real_axis]) return false;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if (transform.kinds[axis] == Kind::c2c && position[axis] != 0) return true;
  }
  return is_imaginary;
}

// Calls `visit(byte offset, value, deviation)` for every real and imaginary part in a box, from several
// threads, and gives the sum of the threads' deviations.
template <class Real, class Visit>
Deviation visit_as(const Noise& noise, const Box& box, Visit visit) {
  const Index parts = is_complex(noise.element) ? 2 : 1;
  const Shape strides = dense_strides(noise.shape);
  const Index length = box.shape.back();
  const std::optional<int> real_axis = noise.spectrum_of ? r2c_axis(*noise.spectrum_of) : std::nullopt;
  const Pieces lines(box, length);
  std::mutex mutex;
  Deviation all;
  in_parallel(lines.count(), length, [&](Index first, Index end) {
    Deviation mine;
    for (Index i = first; i < end; ++i) {
      const Piece line = lines.at(i);
      Shape position = line.box.start;
      const Index place = std::inner_product(strides.begin(), strides.end(), position.begin(), Index{0});
      for (Index part = 0; part < length * parts; ++part) {
        auto value = static_cast<Real>(random_uniform(noise.seed, place * parts + part));
        if (real_axis) {
          position.back() = line.box.start.back() + part / 2;
          if (is_zero_by_symmetry(*noise.spectrum_of, *real_axis, position, part % 2 == 1)) value = 0;
        }
        visit((line.first * parts + part) * sizeof(Real), value, mine);
      }
    }
    const std::scoped_lock lock(mutex);
    all.add(mine);
  });
  return all;
}

template <class Visit>
Deviation visit_parts(const Noise& noise, const Box& box, Visit visit) {
  return is_double(noise.element) ? visit_as<double>(noise, box, visit) : visit_as<float>(noise, box, visit);
}

}  // namespace

void Deviation::add(const Deviation& other) {
  largest = std::max(largest, other.largest);
  error_squares += other.error_squares;
  noise_squares += other.noise_squares;
}

void Noise::fill(const Box& box, std::span<std::byte> values) const {
  visit_parts(*this, box, [&](std::size_t offset, auto value, Deviation&) {
    std::memcpy(&values[offset], &value, sizeof value);
  });
}

Deviation Noise::deviation(const Box& box, std::span<const std::byte> values) const {
  return visit_parts(*this, box, [&](std::size_t offset, auto expected, Deviation& sum) {
    decltype(expected) found = 0;
    std::memcpy(&found, &values[offset], sizeof found);
    const double value = expected;
    const double error =
        std::isnan(found) ? std::numeric_limits<double>::infinity() : std::abs(found - value);
    sum.add({.largest = error, .error_squares = error * error, .noise_squares = value * value});
  });
}

}  // namespace weft::cli
