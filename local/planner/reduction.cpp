#include "local/planner/reduction.hpp"

namespace weft {
namespace {

// The DFT of n reals, or its inverse.
Reduction real_dft(Index n, Direction direction) {
  if (n % 2 == 1) return {.length = n};
  const bool forward = direction == Direction::forward;
  return {.length = n / 2,
          .is_packed = true,
          .is_paired = forward,
          .starts_paired = !forward,
          .scatters = !forward,
          .untangling = Roots{.exponents = {.count = n / 2}, .order = n}};
}

Reduction type_two_or_three(Index n, Direction direction) {
  const bool forward = direction == Direction::forward;
  Reduction reduction = real_dft(n, direction);
  reduction.scatters = !forward;
  (forward ? reduction.shift_out : reduction.shift_in) =
      Roots{.exponents = {.count = n / 2 + 1}, .order = 4 * n};
  return reduction;
}

Reduction type_four(Index n) {
  if (n % 2 == 1) {
    return {.length = n,
            .shift_in = Roots{.exponents = {.count = n}, .order = 2 * n},
            .shift_out = Roots{.exponents = {.count = n, .first = 1, .step = 2}, .order = 8 * n}};
  }
  return {.length = n / 2,
          .is_packed = true,
          .scatters = true,
          .shift_in = Roots{.exponents = {.count = n / 2, .first = 1, .step = 4}, .order = 8 * n},
          .shift_out = Roots{.exponents = {.count = n / 2}, .order = 2 * n}};
}

}  // namespace

Reduction reduction_of(LineKind kind, Index length) {
  using enum LineKind;
  switch (kind) {
    case copy: return {};
    case c2c: break;
    case r2c:
    case c2r:
      if (length % 2 == 1) return {.length = length, .needs_half = true};
      return real_dft(length, kind == r2c ? Direction::forward : Direction::inverse);
    case dct1: return real_dft(2 * (length - 1), Direction::forward);
    case dst1: return real_dft(2 * (length + 1), Direction::forward);
    case dct2:
    case dst2: return type_two_or_three(length, Direction::forward);
    case dct3:
    case dst3: return type_two_or_three(length, Direction::inverse);
    case dct4:
    case dst4: return type_four(length);
  }
  return {.length = length};
}

}  // namespace weft
