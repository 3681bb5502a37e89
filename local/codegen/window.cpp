#include "local/codegen/window.hpp"

#include <fmt/format.h>

#include "core/arithmetic.hpp"

namespace weft::codegen {
namespace {

/// A reflected or symmetric padding of n elements repeats with this period, and has element i at -i - gap
/// too.
struct Mirror {
  Index period;
  Index gap;
};

// Nothing where every margin point is a copy of an end.
std::optional<Mirror> mirror_of(const Window& window, Index n) {
  if (n == 1 || window.padding == Padding::edge) return {};
  return window.padding == Padding::reflect ? Mirror{2 * n - 2, 0} : Mirror{2 * n, 1};
}

Int clamped(const Int& i, Index n) { return max(min(i, n - 1), 0); }

Bool is_within(const Int& i, Index n) {
  const Bool has_begun = Int(-1) < i;
  return has_begun & (i < n);
}

// Where a point of the longer line lies among the n elements in memory, if it is one of them.
struct Place {
  Bool is_data;
  Int index;
};

Place place_of(const Window& window, const Int& j, Index n) {
  if (window.start < 0) {
    const Int turned = (j - window.start) % window.length;
    return {turned < n, turned};
  }
  if (window.wrapped == 0) return {is_within(j - window.start, n), j - window.start};
  const Index leading = n - window.wrapped;
  const Bool is_leading = j < leading;
  const Int from_end = j - (window.length - n);
  return {is_leading | (Int(leading - 1) < from_end), max(min(j, leading - 1), from_end)};
}

Complex weighted(const Window& window, const Int& j, Complex value) {
  if (window.first_weight != 1) value = value * select(equal(j, 0), Real(window.first_weight), Real(1));
  if (window.last_weight != 1)
    value = value * select(equal(j, window.length - 1), Real(window.last_weight), Real(1));
  return value;
}

using Term = std::function<Complex(const Int& m)>;

// In pairs, which rounds less and lets the loads overlap.
Complex sum_of(const Term& term, const Int& first, Index count) {
  if (count <= 1) return count == 1 ? term(first) : Complex{};
  const Complex low = sum_of(term, first, count / 2);
  return low + sum_of(term, first + count / 2, count - count / 2);
}

// Of the terms below `count` where the condition holds, and 0 elsewhere.
Complex sum_if(Code& code, const Bool& condition, Index count, const Term& term) {
  constexpr Index kTermsInRound = 16;
  if (count == 0 || condition.is_never()) return {};
  const auto variable = [&] { return Code::name(code.define_afresh(code.real_type(), "0")); };
  const std::string re = variable();
  const std::string im = variable();
  const auto add = [&](const Complex& z) {
    code.statement(fmt::format("{} += {}; {} += {};", re, z.re.text(code), im, z.im.text(code)));
  };
  when(condition, [&] {
    const Index rounds = (count - 1) / kTermsInRound;
    if (rounds > 0)
      Int::loop(code, rounds,
                [&](const Int& round) { add(sum_of(term, round * kTermsInRound, kTermsInRound)); });
    add(sum_of(term, rounds * kTermsInRound, count - rounds * kTermsInRound));
  });
  return {Real(code, re), Real(code, im)};
}

}  // namespace

Source padded(Frame& frame, const Source& data) {
  const Lines& lines = frame.pass.lines;
  if (!lines.pad) return data;
  return [=, window = *lines.pad, n = lines.load.length](const Int& line, const Int& j) {
    const auto [is_data, i] = place_of(window, j, n);
    if (window.padding == Padding::zero) {
      if (is_data.is_never()) return Complex{};
      return weighted(window, j, select(is_data, data(line, clamped(i, n)), Complex{}));
    }
    const auto mirror = mirror_of(window, n);
    if (!mirror) return weighted(window, j, data(line, clamped(i, n)));
    const Int phase = (i + round_up(window.start, mirror->period)) % mirror->period;
    return weighted(window, j, data(line, min(phase, mirror->period - mirror->gap - phase)));
  };
}

Sink cropped(Frame& frame, const Sink& data) {
  const Lines& lines = frame.pass.lines;
  if (!lines.crop) return data;
  return
      [=, window = *lines.crop, n = lines.store.length](const Int& line, const Int& j, const Complex& value) {
        const Place place = place_of(window, j, n);
        when(place.is_data, [&] { data(line, place.index, weighted(window, j, value)); });
      };
}

Source folded(Frame& frame, const Source& padded_line) {
  const Lines& lines = frame.pass.lines;
  if (!lines.crop) return padded_line;
  return [=, &code = frame.code, window = *lines.crop, n = lines.store.length](const Int& line,
                                                                               const Int& i) {
    const Term point = [&](const Int& j) { return weighted(window, j, padded_line(line, j)); };
    if (window.padding == Padding::zero) return point(window.start + i);

    const auto mirror = mirror_of(window, n);
    if (!mirror) {
      const Index end = window.start + n;
      const Complex own = point(window.start + i);
      const Complex before = sum_if(code, equal(i, 0), window.start, point);
      return own + before +
             sum_if(code, equal(i, n - 1), window.length - end, [&](const Int& m) { return point(end + m); });
    }
    // Of all the points that are a whole number of periods from this one.
    const auto sum_of_repeats = [&](const Bool& condition, const Int& j) {
      const Int first = j % mirror->period;
      return sum_if(code, condition, ceil_div(window.length, mirror->period), [&](const Int& m) {
        const Int at = first + m * mirror->period;
        const Complex value = point(min(at, window.length - 1));
        return select(at < window.length, value, Complex{});
      });
    };
    const Complex rising = sum_of_repeats(true, window.start + i);
    // With no gap, the two ends are their own images.
    const Bool has_image = mirror->gap > 0 ? Bool(true) : is_within(i - 1, n - 2);
    return rising + sum_of_repeats(has_image, window.start + mirror->period - mirror->gap - i);
  };
}

}  // namespace weft::codegen
