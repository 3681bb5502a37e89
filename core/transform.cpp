#include "core/transform.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

void check_shape(const Shape& shape) {
  if (shape.empty() || shape.size() > kMaxAxes) {
    fail<UsageError>("The shape has {} axes; a transform takes 1 to {}.", shape.size(), kMaxAxes);
  }
  if (std::ranges::min(shape) < 1) {
    fail<UsageError>("The shape {} has an extent below 1.", format_shape(shape));
  }
  Index room = std::numeric_limits<Index>::max();
  for (const Index extent : shape) room /= extent;
  if (room == 0) {
    fail<UsageError>("The shape {} has 2^63 elements or more, which overflows the sizes that weftfft counts.",
                     format_shape(shape));
  }
}

void check_size(const Transform& transform) {
  const Index elements = product(transform.shape);
  if (elements <= kMaxElements) return;
  const double bytes = static_cast<double>(elements) * static_cast<double>(bytes_of(transform.element));
  fail<MemoryError>(
      "A {} transform needs {:.0f} PiB for its input alone. It fits on no number of ranks: the most is 2^52 "
      "elements.",
      describe(transform), std::ldexp(bytes, -50));
}

std::vector<Kind> kind_for_each_axis(const std::vector<Kind>& kinds, std::size_t axes) {
  if (kinds.size() == axes) return kinds;
  if (kinds.size() != 1) {
    fail<UsageError>("There are {} kinds for {} axes. Give one kind, or one for each axis.", kinds.size(),
                     axes);
  }
  std::vector<Kind> all(axes, kinds[0] == Kind::r2c ? Kind::c2c : kinds[0]);
  all.back() = kinds[0];
  return all;
}

void check_modes(const Transform& transform) {
  const Shape& modes = transform.modes;
  if (modes.size() != transform.shape.size()) {
    fail<UsageError>("The shape {} needs a number of modes for each axis, and the modes are {}.",
                     format_shape(transform.shape), format_shape(modes));
  }
  for (std::size_t axis = 0; axis < modes.size(); ++axis) {
    const Index length = transform.shape[axis];
    if (transform.kinds[axis] == Kind::none && modes[axis] != length) {
      fail<UsageError>("Axis {} is a batch axis, so its modes must be its extent of {}, not {}.", axis,
                       length, modes[axis]);
    }
    if (modes[axis] < 1 || modes[axis] > length)
      fail<UsageError>("Axis {} has {} points, so it can keep 1 to {} modes, not {}.", axis, length, length,
                       modes[axis]);
  }
}

}  // namespace

Transform checked(Transform transform) {
  check_shape(transform.shape);
  transform.kinds = kind_for_each_axis(transform.kinds, transform.shape.size());
  for (std::size_t axis = 0; axis < transform.shape.size(); ++axis) {
    if (transform.kinds[axis] == Kind::dct1 && transform.shape[axis] == 1) {
      fail<UsageError>("Axis {} has length 1, and a dct1 needs at least 2 points.", axis);
    }
  }
  const auto real_axes = std::ranges::count(transform.kinds, Kind::r2c);
  if (real_axes > 1) {
    fail<UsageError>("The kinds {} have {} r2c axes. Only one can be r2c: make the others c2c.",
                     format_kinds(transform.kinds), real_axes);
  }
  if (real_axes == 1 && is_complex(transform.element)) {
    fail<UsageError>("An r2c transform takes real input, and the element is {}.", name_of(transform.element));
  }
  if (real_axes == 0 && std::ranges::count(transform.kinds, Kind::c2c) > 0) {
    transform.element = complex_of(transform.element);
  }
  if (!transform.modes.empty()) check_modes(transform);
  if (transform.modes == transform.shape) transform.modes.clear();
  check_size(transform);
  return transform;
}

std::optional<int> r2c_axis(const Transform& transform) {
  const auto found = std::ranges::find(transform.kinds, Kind::r2c);
  if (found == transform.kinds.end()) return {};
  return static_cast<int>(found - transform.kinds.begin());
}

Shape output_shape(const Transform& transform) {
  Shape shape = transform.modes.empty() ? transform.shape : transform.modes;
  if (const auto axis = r2c_axis(transform)) shape[*axis] = shape[*axis] / 2 + 1;
  return shape;
}

Transform with_all_modes(Transform transform) {
  transform.modes.clear();
  return transform;
}

Element output_element(const Transform& transform) {
  return r2c_axis(transform) ? complex_of(transform.element) : transform.element;
}

bool changes_axis(const Transform& transform, int axis) {
  const Kind kind = transform.kinds[axis];
  return kind != Kind::none && (kind != Kind::c2c || transform.shape[axis] > 1);
}

Index logical_length(Kind kind, Index length) {
  if (kind == Kind::none) return 1;
  if (kind == Kind::dct1) return 2 * (length - 1);
  if (kind == Kind::dst1) return 2 * (length + 1);
  return is_real_to_real(kind) ? 2 * length : length;
}

Frequencies frequencies_of(Kind kind, Index length) {
  const Index period = logical_length(kind, length);
  if (kind == Kind::none) return {0, 0, 1};
  if (kind <= Kind::dct2) return {1, 0, period};
  return kind == Kind::dst1 || kind == Kind::dst2 ? Frequencies{1, 1, period} : Frequencies{2, 1, 2 * period};
}

std::vector<double> frequencies_in(const Transform& transform, const Box& box, int axis, double spacing) {
  if (axis < 0 || axis >= std::ssize(transform.shape))
    fail<UsageError>("There is no axis {}: the axes are 0 to {}.", axis, transform.shape.size() - 1);
  if (!std::isfinite(spacing) || spacing == 0)
    fail<UsageError>("The spacing is {}, and must be finite and not 0.", spacing);
  const Kind kind = transform.kinds[axis];
  const auto [step, first, period] = frequencies_of(kind, transform.shape[axis]);
  const Index kept = output_shape(transform)[axis];
  std::vector<double> frequencies;
  for (Index k = box.start[axis]; k < box.start[axis] + box.shape[axis]; ++k) {
    const Index cycles = kind == Kind::c2c && 2 * k >= kept ? k - kept : k * step + first;
    frequencies.push_back(static_cast<double>(cycles) / static_cast<double>(period) / spacing);
  }
  return frequencies;
}

// The real transform counts each coefficient of the half spectrum twice on its way back, but for the ends.
long double adjoint_scale_of(const Transform& transform, Direction direction) {
  const long double for_half = direction == Direction::forward ? 2 : 0.5;
  return scale_of(transform, opposite(direction)) * (r2c_axis(transform) ? for_half : 1);
}

long double scale_of(const Transform& transform, Direction direction) {
  long double points = 1;
  for (std::size_t axis = 0; axis < transform.shape.size(); ++axis) {
    points *= static_cast<long double>(logical_length(transform.kinds[axis], transform.shape[axis]));
  }
  if (transform.norm == Norm::ortho) return 1 / std::sqrt(points);
  const Norm scaling_here = direction == Direction::forward ? Norm::forward : Norm::backward;
  return transform.norm == scaling_here ? 1 / points : 1;
}

}  // namespace weft
