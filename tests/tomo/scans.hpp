#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>
#include <weftfft/tomo.hpp>

#include "tests/support/dice.hpp"
#include "tests/support/test_device.hpp"
#include "tomo/phantom.hpp"

namespace weft::tomo {

using std::numbers::pi;
using Values = std::vector<float>;

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

inline Array<float> on_device(const Values& values) {
  Array<float> array(test_device(), std::ssize(values));
  array.upload(values);
  return array;
}

/// Between -1 and 1.
inline Values noise(Index size, std::uint64_t seed) {
  Dice dice(seed);
  Values values(size);
  for (float& value : values) value = static_cast<float>(dice.between(-1000000, 1000000)) / 1e6F;
  return values;
}

inline std::vector<double> even_angles(Index count, double span = pi) {
  std::vector<double> angles;
  while (std::ssize(angles) < count)
    angles.push_back(span * static_cast<double>(angles.size()) / static_cast<double>(count));
  return angles;
}

/// An operator's result for an array that it changes in place.
template <class Operator>
Values applied(Operator filter, const Values& values) {
  Array<float> array = on_device(values);
  filter.apply(array);
  return array.download();
}

struct Disc {
  double x, y, radius, density;
};

/// The same in each row. Unlike a Gaussian, a disc has a sharp rim, so each pixel averages four rays.
inline Values disc_sinograms(const Geometry& geometry, const std::vector<Disc>& discs) {
  Values values;
  for (const double angle : geometry.angles) {
    for (Index i = 0; i < geometry.rows * geometry.columns; ++i) {
      double sum = 0;
      for (const auto& [x, y, radius, density] : discs) {
        const double middle = geometry.center.value() + x * std::cos(angle) + y * std::sin(angle);
        for (const double ray : {-0.375, -0.125, 0.125, 0.375}) {
          const double distance = static_cast<double>(i % geometry.columns) + ray - middle;
          sum += density * std::sqrt(std::max(0.0, radius * radius - distance * distance)) / 2;
        }
      }
      values.push_back(static_cast<float>(sum));
    }
  }
  return values;
}

}  // namespace weft::tomo
