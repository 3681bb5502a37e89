#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/transform.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/dice.hpp"

namespace weft {
namespace {

// Axes in any order, with gaps, some of them reversed.
Layout random_layout(Dice& dice, const Shape& shape) {
  if (dice.one_in(3)) return {};
  std::vector<std::size_t> fastest_first(shape.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (dice.one_in(2)) dice.shuffle(fastest_first);
  Layout layout{Shape(shape.size()), dice.between(0, 5)};
  Index step = dice.one_in(3) ? 2 : 1;
  for (const std::size_t axis : fastest_first) {
    const bool reversed = dice.one_in(4);
    layout.strides[axis] = reversed ? -step : step;
    if (reversed) layout.offset += step * (shape[axis] - 1);
    step = step * shape[axis] + dice.between(0, 2);
  }
  return layout;
}

class RandomCase : public testing::TestWithParam<int> {};

TEST_P(RandomCase, MatchesTheReference) {
  Dice dice(GetParam());
  const Transform transform = checked(random_transform(dice, dice.between(1, 4), 20000));
  const LocalOptions options{.placement = random_placement(dice),
                             .input_layout = random_layout(dice, transform.shape),
                             .output_layout = random_layout(dice, output_shape(transform))};
  const Limits roomy = GetParam() % 2 == 0 ? modest_limits() : cached_limits();
  expect_right(transform, options, dice.one_in(3) ? tiny_limits() : roomy);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCase, testing::Range(0, seed_count(30)));

}  // namespace
}  // namespace weft
