#pragma once

#include <weftfft/tomo.hpp>

namespace example {

/// Conjugate gradients for the `solution` that `forward` takes nearest to the data. `residual` comes with the
/// data, and is left with what the solution does not explain. Both operators take a source and a target.
template <class Forward, class Adjoint>
void least_squares(const weft::Device& gpu, weft::tomo::Algebra& algebra, Forward forward, Adjoint adjoint,
                   weft::View residual, weft::View solution, int iterations) {
  weft::AnyArray gradient(gpu, solution.element(), solution.size());
  weft::AnyArray direction(gpu, solution.element(), solution.size());
  weft::AnyArray change(gpu, residual.element(), residual.size());
  double last_square = 0;
  for (int i = 0; i < iterations; ++i) {
    adjoint(residual, gradient);
    const double square = algebra.dot(gradient, gradient);
    // An operand whose factor is 0 is not read, so these arrays need no first values.
    algebra.combine(1, gradient, i == 0 ? 0 : square / last_square, direction, direction);
    forward(direction, change);
    const double step = square / algebra.dot(change, change);
    algebra.combine(i == 0 ? 0 : 1, solution, step, direction, solution);
    algebra.combine(1, residual, -step, change, residual);
    last_square = square;
  }
}

/// The same for a projector.
inline void least_squares(const weft::Device& gpu, weft::tomo::Algebra& algebra,
                          weft::tomo::Projector& projector, weft::View residual, weft::View volume,
                          int iterations) {
  least_squares(
      gpu, algebra, [&](weft::View from, weft::View to) { projector.project(from, to); },
      [&](weft::View from, weft::View to) { projector.back_project(from, to); }, residual, volume,
      iterations);
}

}  // namespace example
