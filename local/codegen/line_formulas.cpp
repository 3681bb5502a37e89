#include "local/codegen/line_formulas.hpp"

// Below, w(n) is exp(-2 pi i / n), and the DCTs and DSTs are unscaled, as SciPy defines them.
namespace weft::codegen {
namespace {

Index length(const Frame& frame) { return frame.pass.lines.length; }

Complex root(Frame& frame, const std::optional<Roots>& roots, const Int& k) {
  return frame.root(roots.value(), k);
}

// SciPy's `ortho` and the adjoints weight the end points of some kinds.
Real weight_in(const Frame& frame, const Bool& at_end) { return select(at_end, frame.weight_in, Real(1)); }
Real weight_out(const Frame& frame, const Bool& at_end) { return select(at_end, frame.weight_out, Real(1)); }

// The coefficients of a half spectrum that are their own mirror images.
Bool is_own_mirror(const Frame& frame, const Int& k) {
  const Bool is_first = equal(k, 0);
  return length(frame) % 2 == 0 ? is_first | equal(k, length(frame) / 2) : is_first;
}

// The Hermitian half of the DFT of a real line.
LineFormulas real_to_half(Frame& frame, const Source& real, const Sink& half) {
  const Index m = frame.reduction().length;
  if (!frame.reduction().is_packed) {
    return {real, [=](const Int& line, const Int& k, const Complex& z) {
              when(k < m / 2 + 1, [&] { half(line, k, {z.re, select(equal(k, 0), Real(0), z.im)}); });
            }};
  }
  // The even and odd samples go through the core as one complex line, and their symmetry parts them again.
  return {.source = [=](const Int& line,
                        const Int& n) { return Complex{real(line, n * 2).re, real(line, n * 2 + 1).re}; },
          .pair_sink =
              [=, &frame](const Int& line, const Int& k, const Complex& z, const Complex& mirror) {
                const Complex even = (z + conj(mirror)) * Real(0.5);
                const Complex odd = times_i(z - conj(mirror)) * Real(-0.5);
                const Complex turned = odd * root(frame, frame.reduction().untangling, k);
                half(line, k, even + turned);
                if (!equal(k * 2, m).known().value_or(false)) half(line, m - k, conj(even - turned));
              }};
}

// The real line with a given Hermitian half. The core runs forward, so it sees conjugates.
LineFormulas half_to_real(Frame& frame, const Source& half, const Sink& real) {
  const Index m = frame.reduction().length;
  // The imaginary parts that must be zero are dropped, whatever they hold.
  const auto cleaned = [=](const Int& line, const Int& k, const Bool& must_be_real) {
    const Complex z = half(line, k);
    return Complex{z.re, select(must_be_real, Real(0), z.im)};
  };
  const Sink real_part = [=](const Int& line, const Int& n, const Complex& z) { real(line, n, {z.re}); };
  // A coefficient adds as much to the real part as its mirror image would.
  if (frame.pass.method.is_halved) {
    return {[=](const Int& line, const Int& k) {
              const Bool is_stored = k < m / 2 + 1;
              if (is_stored.is_never()) return Complex{};
              const Complex z = conj(cleaned(line, min(k, m / 2), equal(k, 0)));
              return select(is_stored, z * select(equal(k, 0), Real(1), Real(2)), Complex{});
            },
            real_part};
  }
  if (!frame.reduction().is_packed) {
    return {[=](const Int& line, const Int& k) {
              const Complex z = cleaned(line, min(k, m - k), equal(k, 0));
              return select(k < m / 2 + 1, conj(z), z);
            },
            real_part};
  }
  const PairSource pair = [=, &frame](const Int& line, const Int& k) {
    const Complex z = conj(cleaned(line, k, equal(k, 0)));
    const Complex mirror = cleaned(line, m - k, equal(k, 0));
    const Complex twiddle = root(frame, frame.reduction().untangling, k);
    const Complex even = z + mirror;
    const Complex odd = times_i((z - mirror) * twiddle);
    return Points{even - odd, conj(even + odd)};
  };
  return {.source = [=](const Int& line, const Int& k) { return pair(line, k).front(); },
          .sink =
              [=, &frame](const Int& line, const Int& n, const Complex& z) {
                if (frame.pass.lines.store.holds_pairs) return real(line, n, conj(z));
                real(line, n * 2, {z.re});
                real(line, n * 2 + 1, {-z.im});
              },
          .pair_source = pair};
}

// The weighted coefficients are real.
LineFormulas r2c(Frame& frame, const Source& x, const Sink& y) {
  return real_to_half(frame, x, [=, &frame](const Int& line, const Int& k, const Complex& z) {
    y(line, k, {z.re * weight_out(frame, is_own_mirror(frame, k)), z.im});
  });
}

LineFormulas c2r(Frame& frame, const Source& x, const Sink& y) {
  const Source weighted = [=, &frame](const Int& line, const Int& k) {
    const Complex z = x(line, k);
    return Complex{z.re * weight_in(frame, is_own_mirror(frame, k)), z.im};
  };
  return half_to_real(frame, weighted, y);
}

// The real DFT of the even extension, of period 2 (n - 1).
LineFormulas dct1(Frame& frame, const Source& x, const Sink& y) {
  const Index m = length(frame) - 1;
  const auto is_end = [m](const Int& i) {
    const Bool is_first = equal(i, 0);
    return is_first | equal(i, m);
  };
  return real_to_half(
      frame,
      [=, &frame](const Int& line, const Int& j) {
        const Int i = min(j, 2 * m - j);
        const Complex value = x(line, i);
        return value * weight_in(frame, is_end(i));
      },
      [=, &frame](const Int& line, const Int& k, const Complex& z) {
        y(line, k, {z.re * weight_out(frame, is_end(k))});
      });
}

// The real DFT of the odd extension 0, x, 0, -reversed(x).
LineFormulas dst1(Frame& frame, const Source& x, const Sink& y) {
  const Index m = length(frame) + 1;
  return real_to_half(
      frame,
      [=](const Int& line, const Int& j) {
        const Complex value = x(line, max(min(min(j, 2 * m - j), m - 1), 1) - 1);
        const Complex with_sign = select(j < m, value, -value);
        const Bool is_first = equal(j, 0);
        return select(is_first | equal(j, m), Complex{}, with_sign);
      },
      [=](const Int& line, const Int& k, const Complex& z) {
        const Bool after_first = Int(0) < k;
        when(after_first & (k < m), [&] { y(line, k - 1, {-z.im}); });
      });
}

// Makhoul's order: the even samples rising, then the odd ones falling.
Int evens_then_odds(const Int& j, Index n) { return min(j * 2, 2 * n - 1 - j * 2); }

// With V the DFT of the reordered line, y[k] - i y[n - k] = 2 w(4n)^k V[k].
LineFormulas dct2(Frame& frame, const Source& x, const Sink& y) {
  const Index n = length(frame);
  return real_to_half(
      frame, [=](const Int& line, const Int& j) { return x(line, evens_then_odds(j, n)); },
      [=, &frame](const Int& line, const Int& k, const Complex& v) {
        const Complex z = v * root(frame, frame.reduction().shift_out, k) * Real(2);
        y(line, k, {z.re * weight_out(frame, equal(k, 0))});
        when(Int(0) < k, [&] { y(line, n - k, {-z.im}); });
      });
}

// dct2, backwards.
LineFormulas dct3(Frame& frame, const Source& x, const Sink& y) {
  const Index n = length(frame);
  return half_to_real(
      frame,
      [=, &frame](const Int& line, const Int& k) {
        const Real low = x(line, k).re;
        const Real high = x(line, min(n - k, n - 1)).re;
        const Complex z{low * weight_in(frame, equal(k, 0)), select(equal(k, 0), Real(0), -high)};
        return z * conj(root(frame, frame.reduction().shift_in, k));
      },
      [=](const Int& line, const Int& j, const Complex& v) { y(line, evens_then_odds(j, n), v); });
}

// Even n: y[2k] - i y[n - 1 - 2k] = 2 sum of (x[2j] + i x[n - 1 - 2j]) w(8n)^((4j + 1)(4k + 1)).
// Odd n: y[k] = 2 Re sum of v[j] w(8n)^((4j + 1)(2k + 1)), with v in Makhoul's order and its odd samples
// negated.
LineFormulas dct4(Frame& frame, const Source& x, const Sink& y) {
  const Index n = length(frame);
  const bool is_packed = frame.reduction().is_packed;
  return {[=, &frame](const Int& line, const Int& j) {
            const Real first = x(line, is_packed ? j * 2 : evens_then_odds(j, n)).re;
            const Complex z = is_packed ? Complex{first, x(line, n - 1 - j * 2).re}
                                        : Complex{select(j * 2 < n, first, -first)};
            return z * root(frame, frame.reduction().shift_in, j);
          },
          [=, &frame](const Int& line, const Int& k, const Complex& v) {
            const Complex z = v * root(frame, frame.reduction().shift_out, k) * Real(2);
            y(line, is_packed ? k * 2 : k, {z.re});
            if (is_packed) y(line, n - 1 - k * 2, {-z.im});
          }};
}

// A DST of type II to IV is the DCT of that type with one end reversed and the other's odd elements negated.
Complex alternating(const Int& i, const Complex& value) { return select(equal(i % 2, 0), value, -value); }

Source alternating(const Source& x) {
  return [=](const Int& line, const Int& i) { return alternating(i, x(line, i)); };
}

Sink alternating(const Sink& y) {
  return [=](const Int& line, const Int& i, const Complex& value) { y(line, i, alternating(i, value)); };
}

Source reversed(const Source& x, Index n) {
  return [=](const Int& line, const Int& i) { return x(line, n - 1 - i); };
}

Sink reversed(const Sink& y, Index n) {
  return [=](const Int& line, const Int& i, const Complex& value) { y(line, n - 1 - i, value); };
}

}  // namespace

LineFormulas formulas_for(Frame& frame, const Source& load, const Sink& store) {
  const Index n = length(frame);
  switch (frame.kind()) {
    case LineKind::copy:
    case LineKind::c2c: break;
    case LineKind::r2c: return r2c(frame, load, store);
    case LineKind::c2r: return c2r(frame, load, store);
    case LineKind::dct1: return dct1(frame, load, store);
    case LineKind::dct2: return dct2(frame, load, store);
    case LineKind::dct3: return dct3(frame, load, store);
    case LineKind::dct4: return dct4(frame, load, store);
    case LineKind::dst1: return dst1(frame, load, store);
    case LineKind::dst2: return dct2(frame, alternating(load), reversed(store, n));
    case LineKind::dst3: return dct3(frame, reversed(load, n), alternating(store));
    case LineKind::dst4: return dct4(frame, reversed(load, n), alternating(store));
  }
  return {load, store};
}

}  // namespace weft::codegen
