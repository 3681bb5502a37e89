#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string>
#include <weftfft/types.hpp>

namespace weft {

/// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  Index between(Index low, Index high) { return low + static_cast<Index>(engine_() % (high - low + 1)); }
  bool one_in(Index sides) { return between(1, sides) == 1; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[between(0, i)]);
  }

 private:
  std::mt19937_64 engine_;
};

/// WEFTFFT_TEST_SEEDS asks for a longer run.
inline int seed_count(int usual) {
  const char* asked = std::getenv("WEFTFFT_TEST_SEEDS");
  return asked == nullptr ? usual : std::stoi(asked);
}

inline Placement random_placement(Dice& dice) { return static_cast<Placement>(dice.between(0, 2)); }

/// Any kinds, element and norm, on at most `most_points` points.
inline Transform random_transform(Dice& dice, Index axes, Index most_points) {
  Transform transform{.kinds = {}, .norm = static_cast<Norm>(dice.between(0, 3))};
  const Index real_axis = dice.one_in(3) ? dice.between(0, axes - 1) : -1;
  transform.element = static_cast<Element>(dice.between(0, real_axis < 0 ? 3 : 1));
  const auto longest =
      static_cast<Index>(std::pow(static_cast<double>(most_points), 1.0 / static_cast<double>(axes)));
  for (Index axis = 0; axis < axes; ++axis) {
    auto kind = static_cast<Kind>(dice.between(0, static_cast<Index>(Kind::dst4)));
    if (kind == Kind::r2c || dice.one_in(5)) kind = Kind::c2c;
    if (axis == real_axis) kind = Kind::r2c;
    transform.kinds.push_back(kind);
    transform.shape.push_back(
        dice.between(kind == Kind::dct1 ? 2 : 1, dice.one_in(4) ? 3 : std::min<Index>(longest, 700)));
  }
  return transform;
}

/// Drops modes along some of the transformed axes. The transform has a kind for each axis.
inline Transform with_random_modes(Dice& dice, Transform transform) {
  transform.modes = transform.shape;
  for (std::size_t axis = 0; axis < transform.shape.size(); ++axis) {
    if (transform.kinds[axis] != Kind::none && !dice.one_in(4))
      transform.modes[axis] = dice.between(1, transform.shape[axis]);
  }
  return transform;
}

}  // namespace weft
