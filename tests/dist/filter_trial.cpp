#include "tests/dist/filter_trial.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "local/filter/design.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/values.hpp"

namespace weft {
namespace {

using Value = std::complex<long double>;

void for_each_point(const Box& box, const std::function<void(const Shape&)>& visit) {
  Shape at(box.shape.size());
  for (Index flat = 0; flat < box.size(); ++flat) {
    Index rest = flat;
    for (std::size_t axis = at.size(); axis-- > 0; rest /= box.shape[axis])
      at[axis] = box.start[axis] + rest % box.shape[axis];
    visit(at);
  }
}

// The element that a point is a copy of, by bouncing between the ends; -1 for a zero.
Index original(Index i, Index n, Padding padding) {
  if (padding == Padding::zero) return 0 <= i && i < n ? i : -1;
  if (padding == Padding::edge || n == 1) return std::clamp<Index>(i, 0, n - 1);
  const Index repeated = padding == Padding::symmetric ? 1 : 0;
  while (i < 0 || i >= n) i = i < 0 ? -i - repeated : 2 * (n - 1) - i + repeated;
  return i;
}

long double frequency(Kind kind, Index length, Index index) {
  const auto n = static_cast<long double>(length);
  const auto k = static_cast<long double>(index);
  switch (kind) {
    case Kind::none: return 0;
    case Kind::c2c: return 2 * k < n ? k / n : k / n - 1;
    case Kind::r2c: return k / n;
    case Kind::dct1: return k / (2 * n - 2);
    case Kind::dct2: return k / (2 * n);
    case Kind::dst1: return (k + 1) / (2 * n + 2);
    case Kind::dst2: return (k + 1) / (2 * n);
    default: return (k + 0.5L) / (2 * n);
  }
}

Values gains_in(const Box& box, const Transform& padded, const Gain& gain) {
  Values gains;
  for_each_point(box, [&](const Shape& at) {
    std::vector<long double> f(at.size());
    for (std::size_t axis = 0; axis < at.size(); ++axis)
      f[axis] = frequency(padded.kinds[axis], padded.shape[axis], at[axis]);
    gains.push_back(gain(f));
  });
  return gains;
}

// Before the crop.
Values reference_filter(const FilterDesign& design, const Gain& gain, const Values& data) {
  const Filtering& filtering = design.filtering;
  Values padded;
  for_each_point(whole(filtering.padded_shape), [&](const Shape& at) {
    Index flat = 0;
    for (std::size_t axis = 0; axis < at.size() && flat >= 0; ++axis) {
      const Index i =
          original(at[axis] - filtering.data_start[axis], filtering.shape[axis], filtering.padding);
      flat = i < 0 ? -1 : flat * filtering.shape[axis] + i;
    }
    padded.push_back(flat < 0 ? 0 : data[flat]);
  });
  Values spectrum = reference_transform(design.padded(), Direction::forward, padded);
  const Values gains = gains_in(whole(output_shape(design.padded())), design.padded(), gain);
  std::ranges::transform(spectrum, gains, spectrum.begin(), std::multiplies<>());
  return reference_transform(design.padded(), Direction::inverse, spectrum);
}

Value dot(const Values& a, const Values& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), Value{}, std::plus<>(),
                               [](const Value& x, const Value& y) { return std::conj(x) * y; });
}

long double largest(const Values& values) {
  long double most = 0;
  for (const Value& z : values) most = std::isnan(std::norm(z)) ? INFINITY : std::max(most, std::abs(z));
  return most;
}

// The arrays lie between NaNs, so that a stray load shows as well as a stray store.
Values run(Filter& filter, const Device& device, Placement placement, Direction direction,
           const Values& input) {
  constexpr Index kGuard = 16;
  const Element element = filter.element();
  const Index size = std::ssize(input);
  const Bytes guard = kGuard * bytes_of(element);
  const std::vector<std::byte> blank(size * bytes_of(element) + 2 * guard, std::byte{0xff});
  std::vector<std::byte> before = blank;
  std::ranges::copy(encode(input, element), before.begin() + guard);

  std::array on_host{before, blank};
  std::array on_device{AnyArray(device, element, size + 2 * kGuard),
                       AnyArray(device, element, size + 2 * kGuard)};
  const bool is_streamed = filter.mode() == Mode::streamed;
  const auto view_of = [&](std::size_t i) {
    on_device.at(i).upload_bytes(on_host.at(i));
    const View floats = View::host(reinterpret_cast<float*>(on_host.at(i).data()), std::ssize(blank) / 4);
    return (is_streamed ? floats.as(element) : on_device.at(i).view()).part(kGuard, size);
  };
  const View from = view_of(0);
  const View to = view_of(1);
  if (placement == Placement::in_place) {
    direction == kApply ? filter.apply(from) : filter.adjoint(from);
  } else {
    direction == kApply ? filter.apply(from, to) : filter.adjoint(from, to);
  }
  filter.synchronize(std::chrono::minutes(5));

  for (std::size_t i = 0; i < on_host.size() && !is_streamed; ++i)
    on_device.at(i).download_bytes(on_host.at(i));
  EXPECT_TRUE(placement != Placement::out_of_place || on_host[0] == before)
      << "The source array was changed.";
  std::vector<std::byte>& after = on_host.at(placement == Placement::in_place ? 0 : 1);
  const std::span result = std::span(after).subspan(guard, size * bytes_of(element));
  Values output = decode(result, element);
  std::ranges::fill(result, std::byte{0xff});
  EXPECT_TRUE(after == blank) << "Bytes outside the target were written.";
  return output;
}

}  // namespace

FilterCase with_sample(Filtering filtering, Sample sample) {
  const std::vector<Kind> kinds = design_of(filtering).filtering.kinds;
  const bool is_complex = sample == Sample::complex_formula || sample == Sample::complex_array;
  std::string slope = "0";
  for (std::size_t axis = 0; axis < kinds.size(); ++axis) {
    if (kinds[axis] != Kind::none) slope += fmt::format(" + f{} / {}", axis, axis + 2);
  }
  if (sample == Sample::real_array || sample == Sample::complex_array) {
    filtering.multiplier = is_complex ? MultiplierArray::complex : MultiplierArray::real;
  } else {
    filtering.multiplier =
        Formula{fmt::format("1 + {0}{1} * ({0}) - alpha * f^2", slope, is_complex ? " + i" : " + 0"),
                {{"alpha", 0.75}}};
  }
  return {filtering, [is_complex](const std::vector<long double>& f) {
            long double sum = 0;
            for (std::size_t axis = 0; axis < f.size(); ++axis)
              sum += f[axis] / static_cast<long double>(axis + 2);
            return Value(1 + sum - 0.75L * std::inner_product(f.begin(), f.end(), f.begin(), 0.0L),
                         is_complex ? sum : 0);
          }};
}

FilterCase random_filter(Dice& dice, Index axes, Index most_points) {
  Transform transform = random_transform(dice, axes, most_points);
  if (std::ranges::count(transform.kinds, Kind::none) == axes) transform.kinds.back() = Kind::c2c;
  Filtering filtering{.shape = transform.shape,
                      .kinds = transform.kinds,
                      .element = transform.element,
                      .padding = static_cast<Padding>(dice.between(0, 3))};
  for (Index axis = 0; axis < axes; ++axis) {
    const bool is_padded = transform.kinds[axis] != Kind::none && !dice.one_in(4);
    const Index margins = is_padded ? dice.between(1, transform.shape[axis] + 6) : 0;
    filtering.padded_shape.push_back(transform.shape[axis] + margins);
    filtering.data_start.push_back(dice.between(0, margins));
  }
  const bool is_array = dice.one_in(3);
  if (is_complex(output_element(checked(transform))) && dice.one_in(2))
    return with_sample(filtering, is_array ? Sample::complex_array : Sample::complex_formula);
  return with_sample(filtering, is_array ? Sample::real_array : Sample::real_formula);
}

void expect_right(Filter& filter, const Device& device, const FilterCase& trial, Placement placement,
                  const Communicator* team) {
  SCOPED_TRACE(filter.report());
  const FilterDesign design = design_of(trial.filtering);
  const Filtering& filtering = design.filtering;
  AnyArray multiplier(device, design.multiplier_element(), filter.spectrum_box().size());
  if (std::holds_alternative<MultiplierArray>(filtering.multiplier)) {
    multiplier.upload_bytes(
        encode(gains_in(filter.spectrum_box(), design.padded(), trial.gain), multiplier.element()));
    filter.set_multiplier(multiplier.view().read_only());
  }
  const auto mine = [&](const Values& all) { return values_in(all, filtering.shape, filter.box()); };
  const Values x = random_values(product(filtering.shape), filtering.element, 1);
  const Values y = random_values(product(filtering.shape), filtering.element, 2);
  const Values uncropped = reference_filter(design, trial.gain, x);
  const Values wanted = values_in(uncropped, filtering.padded_shape, {filtering.data_start, filtering.shape});
  // That of one transform, for the two.
  const double bound = error_bound(design.padded());

  Values errors = run(filter, device, placement, kApply, mine(x));
  std::ranges::transform(errors, mine(wanted), errors.begin(), std::minus<>());
  EXPECT_LT(largest(errors), bound * largest(uncropped)) << "apply";

  const Values adjoint = run(filter, device, placement, kAdjoint, mine(y));
  struct Part {
    Value dot;
    long double largest;
  } const own{dot(mine(x), adjoint), largest(adjoint)};
  Value gap = -dot(wanted, y);
  long double size = largest(y);
  for (const Part& part : team != nullptr ? team->gather(own) : std::vector{own}) {
    gap += part.dot;
    size = std::max(size, part.largest);
  }
  // Errors that do not follow x add up as a random walk.
  EXPECT_LT(std::abs(gap), bound * size * std::sqrt(dot(x, x).real())) << "adjoint";
}

}  // namespace weft
