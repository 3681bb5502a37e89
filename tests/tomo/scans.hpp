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

}  // namespace weft::tomo
