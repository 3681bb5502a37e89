#include "tests/local/trial.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "tests/support/resident_array.hpp"
#include "tests/support/test_device.hpp"
#include "tests/support/values.hpp"
#include "verify/reference.hpp"

namespace weft {
namespace {

using Image = std::vector<std::byte>;

constexpr Bytes kGuard = 256;
// A NaN in every element type, so that a stray load shows as well as a stray store.
constexpr std::byte kPoison{0xff};

struct Side {
  Shape shape;
  Element element;
  Layout layout;

  // Of each element in row-major order, within an image.
  [[nodiscard]] std::vector<Bytes> places() const {
    std::vector<Bytes> all;
    for (Index flat = 0; flat < product(shape); ++flat) {
      Index at = layout.offset;
      Index rest = flat;
      for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
        at += rest % shape[axis] * layout.strides[axis];
      all.push_back(kGuard + at * bytes_of(element));
    }
    return all;
  }

  [[nodiscard]] Bytes bytes() const { return std::ranges::max(places()) + bytes_of(element) - kGuard; }

  void put(const Image& packed, Image& image) const {
    auto next = packed.begin();
    for (const Bytes place : places()) {
      std::copy_n(next, bytes_of(element), image.begin() + place);
      next += bytes_of(element);
    }
  }

  [[nodiscard]] Image take(const Image& image) const {
    Image packed;
    for (const Bytes place : places())
      packed.insert(packed.end(), &image[place], &image[place + bytes_of(element)]);
    return packed;
  }

  void poison(Image& image) const { put(Image(product(shape) * bytes_of(element), kPoison), image); }
};

View within_guards(ResidentArray& array, Element element) {
  return array.view().part(kGuard / 4, array.view().size() - kGuard / 2).as(element);
}

Image blank(Bytes bytes) { return Image(bytes + 2 * kGuard, kPoison); }

bool is_blank(const Image& image) { return std::ranges::count(image, kPoison) == std::ssize(image); }

void expect_direction(const Device& device, LocalPlan& plan, const Transform& transform, Placement placement,
                      Direction direction) {
  SCOPED_TRACE(name_of(direction));
  Side from{plan.input_box().shape, plan.input_element(), plan.input_layout()};
  Side to{plan.output_box().shape, plan.output_element(), plan.output_layout()};
  if (direction == Direction::inverse) std::swap(from, to);
  const bool in_place = placement == Placement::in_place;
  const Values values = random_values(product(from.shape), from.element, 7 + index_of(direction));
  Image before = blank(in_place ? plan.capacity_bytes() : from.bytes());
  from.put(encode(values, from.element), before);

  ResidentArray source(device, plan.mode(), before);
  ResidentArray separate(device, plan.mode(), blank(to.bytes()));
  ResidentArray& target = in_place ? source : separate;
  direction == Direction::forward
      ? plan.forward(within_guards(source, from.element), within_guards(target, to.element))
      : plan.inverse(within_guards(source, from.element), within_guards(target, to.element));
  plan.synchronize();

  Image result = target.bytes();
  const Errors errors =
      errors_of(decode(to.take(result), to.element), reference_transform(transform, direction, values));
  EXPECT_LT(errors.largest, error_bound(transform));
  const auto is_plain = [](Index length) { return is_smooth(length, 13); };
  if (product(to.shape) >= 100 && std::ranges::all_of(transform.shape, is_plain)) {
    EXPECT_LE(errors.l2, is_double(to.element) ? 8e-16 : 4e-7);
  }

  to.poison(result);
  if (in_place) from.poison(result);
  EXPECT_TRUE(is_blank(result)) << "Bytes outside the target were written.";
  if (in_place) return;
  Image after = source.bytes();
  if (placement == Placement::overwrite_input) {
    from.poison(before);
    from.poison(after);
  }
  EXPECT_TRUE(after == before) << "The source array was changed.";
}

}  // namespace

Limits modest_limits() {
  Limits limits = limits_of(test_device());
  limits.shared_bytes = std::min(limits.shared_bytes, 47_KiB);
  limits.shared_bytes_per_unit = Limits{}.shared_bytes_per_unit;
  limits.threads_per_block = std::min(limits.threads_per_block, 1024);
  limits.largest_cluster = limits.most_slices = 1;
  return limits;
}

Limits cached_limits() {
  Limits limits = modest_limits();
  if (!can_fuse(test_device())) return limits;
  limits.widest_run = 256;
  limits.prefetch_bytes = 256;
  limits.fusion_bytes = 8_KiB;
  limits.fusion_lag_bytes = 4_KiB;
  limits.always_fuses = true;
  limits.most_slices = 4;
  return limits;
}

Limits tiny_limits() {
  Limits limits = modest_limits();
  limits.shared_bytes = 1_KiB;
  limits.threads_per_block = 64;
  limits.blocks_per_launch = 3;
  limits.largest_narrow_index = 100;
  limits.preferred_scratch = 16_KiB;
  return limits;
}

std::string expect_right(const Transform& transform, const LocalOptions& options, const Limits& limits) {
  return expect_right(transform, options, with_limits(test_device(), limits));
}

std::string expect_right(const Transform& transform, const LocalOptions& options, const Device& device) {
  LocalPlan plan(device, transform, options);
  SCOPED_TRACE(plan.report());
  for (const Direction direction : kDirections) {
    expect_direction(device, plan, checked(transform), options.placement, direction);
  }
  return plan.report();
}

}  // namespace weft
