#pragma once

#include <gtest/gtest.h>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/resident_array.hpp"
#include "tests/support/values.hpp"

namespace weft {

/// Values in an array that a call can take.
class HeldValues {
 public:
  HeldValues(const Values& values, Element element, Mode mode = Mode::fast)
      : element_(element), array_(rank_device(), mode, encode(values, element)) {}

  operator View() { return array_.view().as(element_); }
  Values values() { return decode(array_.bytes(), element_); }

 private:
  Element element_;
  ResidentArray array_;
};

/// The global indices of a box's elements, in their order.
inline std::vector<Shape> positions_in(const Box& box) {
  std::vector<Shape> positions(box.size(), box.start);
  const Shape strides = dense_strides(box.shape);
  for (Index i = 0; i < box.size(); ++i) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      positions[i][axis] += i / strides[axis] % box.shape[axis];
  }
  return positions;
}

inline Index offset_in(const Box& box, const Shape& position) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    offset = offset * box.shape[axis] + position[axis] - box.start[axis];
  return offset;
}

/// Collective. The real part of the inner product over all ranks.
inline double inner_product(const Values& a, const Values& b) {
  long double mine = 0;
  for (std::size_t i = 0; i < a.size(); ++i) mine += (std::conj(a[i]) * b.at(i)).real();
  double sum = 0;
  for (const double part : world().gather(static_cast<double>(mine))) sum += part;
  return sum;
}

/// Collective. The dot-product test, for y = A x and u = B v.
inline void expect_adjoint(const Values& x, const Values& y, const Values& v, const Values& u, double bound) {
  const double scale = std::sqrt(inner_product(y, y) * inner_product(v, v)) +
                       std::sqrt(inner_product(x, x) * inner_product(u, u));
  EXPECT_LE(std::abs(inner_product(y, v) - inner_product(x, u)), bound * scale);
}

inline void expect_near(const Values& got, const Values& wanted, double bound) {
  ASSERT_EQ(got.size(), wanted.size());
  for (std::size_t i = 0; i < got.size(); ++i) ASSERT_LE(std::abs(got[i] - wanted[i]), bound) << "at " << i;
}

}  // namespace weft
