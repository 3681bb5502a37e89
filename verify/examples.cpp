#include "verify/examples.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "verify/array_part.hpp"
#include "verify/line_transform.hpp"
#include "verify/scalars.hpp"

namespace weft::verify {
namespace {

constexpr Index kTerms = OuterField::kTerms;

// The other norms differ from `none` only by a scale.
Transform with_shared_norm(Transform transform) {
  if (transform.norm != Norm::ortho) transform.norm = Norm::none;
  return transform;
}

bool is_own_inverse(const Transform& transform) {
  using enum Kind;
  return transform.modes.empty() && std::ranges::all_of(transform.kinds, [](Kind kind) {
           return kind == none || kind == dct1 || kind == dct4 || kind == dst1 || kind == dst4;
         });
}

std::uint64_t seed_of(const Transform& transform, Direction direction) {
  auto seed = static_cast<std::uint64_t>(direction);
  for (const char letter : describe(transform)) seed = random_word(seed, letter);
  return seed;
}

Element source_element(const Transform& transform, Direction direction) {
  return direction == Direction::forward ? transform.element : output_element(transform);
}

// All stay exactly representable in `element`.
Values dense_values(Data data, const Shape& shape, const std::vector<Kind>& kinds, Element element,
                    std::uint64_t seed) {
  Values values = random_values(product(shape), element, seed);
  if (data == Data::spike) values[values.size() * 5 / 7] = 0x1p20L;
  const BatchItems items(shape, kinds);
  for (Index i = 0; i < std::ssize(values); ++i) {
    auto& value = values[i];
    if (data == Data::offset) {
      const auto sum = static_cast<double>(value.real() + 1024);
      value.real(is_double(element) ? sum : static_cast<float>(sum));
    }
    if (data == Data::tiny) value *= 0x1p-100L;
    if (data == Data::huge) value *= 0x1p100L;
    if (data == Data::items) value *= std::ldexp(1.0L, 30 * static_cast<int>(items.item_at(i) % 5 - 2));
  }
  return values;
}

Example dense_example(const Transform& transform, Direction direction, Data data) {
  Shape from = transform.shape;
  Shape to = output_shape(transform);
  if (direction == Direction::inverse) std::swap(from, to);
  const auto source = std::make_shared<const Values>(dense_values(
      data, from, transform.kinds, source_element(transform, direction), seed_of(transform, direction)));
  const auto result = std::make_shared<const Values>(reference_transform(transform, direction, *source));
  return {DenseField{from, source}, DenseField{to, result}};
}

// Uniform over the odd multiples of 2^-(bits + 1) in +-0.5. None is zero, so no factor blanks a line.
Values coarse_values(Index count, bool complex, int bits, std::uint64_t seed) {
  const auto coarse = [&](Index position) {
    const std::uint64_t level = random_word(seed, position) >> static_cast<unsigned>(64 - bits);
    return std::ldexp(static_cast<double>(level) + 0.5, -bits) - 0.5;
  };
  Values values(count);
  for (Index i = 0; i < count; ++i) values[i] = {coarse(2 * i), complex ? coarse(2 * i + 1) : 0};
  return values;
}

// Modes are kept or padded axis by axis, so each factor can be taken by itself.
Values transformed_factors(const Transform& transform, int axis, Direction direction, const Values& factors) {
  const Transform full = with_all_modes(transform);
  const Index kept = output_shape(transform)[axis] * kTerms;
  const auto place = [&](Index i) {
    return position_of_mode(transform, axis, i / kTerms) * kTerms + i % kTerms;
  };
  if (direction == Direction::inverse) {
    Values padded(output_shape(full)[axis] * kTerms);
    for (Index i = 0; i < kept; ++i) padded[place(i)] = factors[i];
    transform_lines(full, axis, direction, kTerms, padded);
    return padded;
  }
  Values spectrum = factors;
  transform_lines(full, axis, direction, kTerms, spectrum);
  Values modes(kept);
  for (Index i = 0; i < kept; ++i) modes[i] = spectrum[place(i)];
  return modes;
}

Example outer_example(const Transform& transform, Direction direction) {
  const Element element = source_element(transform, direction);
  const int axes = static_cast<int>(transform.shape.size());
  // For the array to be exact, the factors share a significand with two bits for the sum, half a bit for
  // each complex modulus, and one to spare.
  const int bits = (digits_of(element) - 3 - (axes + 1) / 2) / axes;
  const Shape shape = direction == Direction::forward ? transform.shape : output_shape(transform);
  OuterField source;
  for (int axis = 0; axis < axes; ++axis) {
    source.factors.push_back(
        coarse_values(shape[axis] * kTerms, is_complex(element), bits, seed_of(transform, direction) + axis));
  }
  OuterField result = source;
  for (int axis = 0; axis < axes; ++axis)
    result.factors[axis] = transformed_factors(transform, axis, direction, source.factors[axis]);
  const long double scale = scale_of(transform, direction);
  for (auto& value : result.factors.front()) value *= scale;
  return {std::move(source), std::move(result)};
}

Example make_example(const Transform& transform, Direction direction, Data data) {
  return data == Data::outer ? outer_example(transform, direction)
                             : dense_example(transform, direction, data);
}

}  // namespace

Examples::Examples(const Case& what)
    : transform_(with_shared_norm(what.transform)),
      data_(what.data),
      forward_(make_example(transform_, Direction::forward, data_)),
      inverse_(is_own_inverse(transform_) ? forward_ : make_example(transform_, Direction::inverse, data_)) {}

bool Examples::serve(const Case& what) const {
  return what.data == data_ && with_shared_norm(what.transform) == transform_;
}

long double Examples::scale_for(const Transform& transform, Direction direction) const {
  return scale_of(transform, direction) / scale_of(transform_, direction);
}

Bytes example_bytes(const Case& what) {
  const Transform& transform = what.transform;
  constexpr Bytes kValue = sizeof(Values::value_type);
  // FFTW's tables and scratch for a prime length come to about this many lines.
  const Bytes lines = 12 * kValue * std::ranges::max(transform.shape);
  const Matrix matrix = matrix_of(transform.shape);
  if (what.data == Data::outer) return 3 * (lines + (matrix.rows + matrix.columns) * kTerms * kValue);

  const Index elements = std::max(product(transform.shape), product(output_shape(transform)));
  const Index copies = is_own_inverse(transform) ? 2 : 4;
  return lines + copies * elements * kValue + 2 * array_bytes(transform);
}

}  // namespace weft::verify
