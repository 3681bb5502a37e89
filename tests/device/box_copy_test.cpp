#include "device/box_copy.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <utility>
#include <weftfft/array.hpp>

#include "core/box.hpp"
#include "core/element.hpp"
#include "device/programs.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

// One axis is often near the 2,048 elements of a block, or a multiple of them.
Shape random_shape(Dice& dice) {
  Shape shape(dice.between(1, 4));
  for (Index& extent : shape) extent = dice.between(1, 4);
  const Index long_extent =
      dice.one_in(2) ? dice.between(1, 700) : 1024 * dice.between(1, 5) + dice.between(-1, 1);
  shape[dice.between(0, std::ssize(shape) - 1)] = long_extent;
  return shape;
}

Box with_margins(Dice& dice, Box box) {
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    const Index before = dice.between(0, 1);
    box.start[axis] -= before;
    box.shape[axis] += before + dice.between(0, 1);
  }
  return box;
}

// Where an array that holds `outer` has each element of `box`.
std::vector<Index> positions(const Box& outer, const Box& box) {
  std::vector<Index> found{0};
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    for (const Index row : std::exchange(found, {})) {
      for (Index i = 0; i < box.shape[axis]; ++i)
        found.push_back(row * outer.shape[axis] + box.start[axis] - outer.start[axis] + i);
    }
  }
  return found;
}

TEST(BoxCopy, MovesWhatTwoBoxesShareAndNothingElse) {
  Driver& driver = driver_of(test_device());
  const Limits& limits = limits_of(test_device());
  for (const Element element : {f32, cf32, cf64}) {
    const Bytes unit = bytes_of(element);
    const Index words = unit / bytes_of(f32);
    if (words == 4 && !limits.has_f64) GTEST_SKIP() << "Elements of 16 bytes need f64.";
    const auto kernels = build_kernels(driver, {box_copy_kernel({element}, limits)});
    for (int seed = 0; seed < seed_count(40); ++seed) {
      Dice dice(seed);
      const Box middle = whole(random_shape(dice));
      const Box from = with_margins(dice, middle);
      const Box to = with_margins(dice, middle);
      std::vector<float> values(from.size() * words);
      std::iota(values.begin(), values.end(), 1.0F);
      std::vector<float> expected(to.size() * words);
      Array<float> source(test_device(), std::ssize(values));
      Array<float> target(test_device(), std::ssize(expected));
      source.upload(values);
      target.upload(expected);

      const BoxCopy copy(driver, limits, *kernels[0], {element}, {{{from}, {to}}});
      copy.run({}, address_of(source), address_of(target));

      const std::vector<Index> sources = positions(from, intersection(from, to));
      const std::vector<Index> places = positions(to, intersection(from, to));
      for (std::size_t i = 0; i < sources.size(); ++i)
        std::copy_n(&values[sources[i] * words], words, &expected[places[i] * words]);
      ASSERT_TRUE(target.download() == expected) << "seed " << seed << ", elements of " << unit << " bytes";
    }
  }
}

}  // namespace
}  // namespace weft
