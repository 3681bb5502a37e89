#include <fmt/format.h>

#include "core/element.hpp"
#include "tests/dist/held_values.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

void expect_halo(const Space& space, const Shape& widths, const HaloOptions& options) {
  Halo halo(rank_device(), space, widths, options);
  SCOPED_TRACE(halo.report());
  const Element element = space.element();
  const Values all = random_values(product(space.shape()), element, 1);
  // Ghost cells start with noise, which stays beyond the ends of axes that are not periodic.
  Values before = random_values(halo.padded_box().size(), element, 2 + world().rank());
  Values after = before;
  for (Shape position : positions_in(halo.padded_box())) {
    const Index offset = offset_in(halo.padded_box(), position);
    const bool is_own = intersection({position, Shape(position.size(), 1)}, space.box()).size() > 0;
    bool exists = true;
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const Index wrapped =
          (position[axis] % space.shape()[axis] + space.shape()[axis]) % space.shape()[axis];
      exists = exists && (options.periodic[axis] || wrapped == position[axis]);
      position[axis] = wrapped;
    }
    if (exists) after[offset] = all[offset_in(whole(space.shape()), position)];
    if (is_own) before[offset] = after[offset];
  }
  HeldValues padded(before, element);
  halo.update(padded);
  expect_near(padded.values(), after, 0);

  const Values v = random_values(std::ssize(before), element, 100 + world().rank());
  HeldValues other(v, element);
  halo.accumulate(other);
  expect_adjoint(before, after, v, other.values(), is_double(element) ? 1e-15 : 1e-7);
}

TEST(Halo, OfAnyWidthOnUnevenAndEmptyBoxes) {
  for (int seed = 0; seed < seed_count(40); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    const DeclaredNodes nodes(dice.between(1, 4));
    Shape shape, widths;
    HaloOptions options{.periodic = {}};
    for (Index axis = dice.between(1, 3); axis > 0; --axis) {
      shape.push_back(dice.between(1, 12));
      widths.push_back(dice.between(0, dice.one_in(5) ? 7 : 2));
      options.periodic.push_back(!dice.one_in(3));
    }
    const auto element = static_cast<Element>(dice.between(0, 3));
    const Box box = random_tiling(dice, shape, world().size())[world().rank()];
    expect_halo(seed % 4 == 0 ? Space(shape, element) : space_over(MPI_COMM_WORLD, shape, element, box),
                widths, options);
  }
}

TEST(Halo, NeedsRoomOnlyForItsFaces) {
  const Shape shape{256, 256, 256};
  const Space space = space_over(MPI_COMM_WORLD, shape, f32, pencil_box(shape, {2, 2}, world().rank(), 2));
  const Halo halo(rank_device(), space, {1, 1, 1}, {.periodic = {true}, .transport = Transport::mpi});
  const Bytes ghost_bytes = (halo.padded_box().size() - space.box().size()) * bytes_of(f32);
  EXPECT_GE(halo.memory().workspace, ghost_bytes);
  EXPECT_LE(halo.memory().workspace, 2 * ghost_bytes + 4_KiB);
}

TEST(Halo, RefusesOnAllRanks) {
  const Space space = space_over(MPI_COMM_WORLD, {8, 8}, f32, pencil_box({8, 8}, {4, 1}, world().rank(), 1));
  const bool is_odd_one = world().rank() == 1;
  const auto make = [&](const Shape& widths, const HaloOptions& options = {}) {
    return Halo(rank_device(), space, is_odd_one ? widths : Shape{1, 1},
                is_odd_one ? options : HaloOptions());
  };
  expect_error<UsageError>("ghost", [&] { make({1, -1}); });
  expect_error<UsageError>("ghost", [&] { make({1}); });
  expect_error<UsageError>("widths 2x1", [&] { make({2, 1}); });
  expect_error<UsageError>("periodic along 0", [&] { make({1, 1}, {.periodic = {true, false}}); });
  expect_error<UsageError>("pieces", [&] { Halo(rank_device(), space, {4000, 4000}, {.periodic = {true}}); });
  expect_error<MemoryError>("budget", [&] { make({1, 1}, {.memory_budget = 10}); });
  expect_error<UsageError>("", [] { space_over(MPI_COMM_WORLD, {8, 8}, f32, whole({8, 8})); });

  Halo halo = make({1, 1});
  HeldValues padded(Values(is_odd_one ? 16 : halo.padded_box().size()), f32);
  expect_error<UsageError>("padded array", [&] { halo.update(padded); });
  expect_error<UsageError>("Some ranks called",
                           [&] { is_odd_one ? halo.accumulate(padded) : halo.update(padded); });
}

}  // namespace
}  // namespace weft
