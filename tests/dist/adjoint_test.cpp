#include <fmt/format.h>

#include "core/element.hpp"
#include "core/transform.hpp"
#include "tests/dist/held_values.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

// `call` takes a source and a target.
template <class Call>
Values result_of(Call call, const Values& source, Element from, Index size, Element to,
                 const Options& options, Bytes capacity) {
  const Mode mode = options.residence == Residence::host ? Mode::streamed : Mode::fast;
  if (options.placement == Placement::in_place) {
    std::vector<std::byte> bytes = encode(source, from);
    bytes.resize(capacity);
    ResidentArray data(rank_device(), mode, bytes);
    call(data.view().as(from), data.view().as(to));
    return decode(std::span(data.bytes()).first(size * bytes_of(to)), to);
  }
  HeldValues held(source, from, mode);
  HeldValues target(Values(size), to, mode);
  call(held, target);
  return target.values();
}

template <class AnyPlan>
void expect_adjoints(AnyPlan& plan, const Options& options, std::uint64_t seed) {
  SCOPED_TRACE(plan.report());
  const Element in = plan.input_element(), out = plan.output_element();
  const Values x = random_values(plan.input_box().size(), in, seed);
  const Values y = random_values(plan.output_box().size(), out, seed + 1);
  const auto onwards = [&](auto call) {
    return result_of(call, x, in, std::ssize(y), out, options, plan.capacity_bytes());
  };
  const auto back = [&](auto call) {
    return result_of(call, y, out, std::ssize(x), in, options, plan.capacity_bytes());
  };
  const double bound = is_double(in) ? 1e-15 : 5e-7;
  const Values forward = onwards([&](View a, View b) { plan.forward(a, b); });
  expect_adjoint(x, forward, y, back([&](View a, View b) { plan.forward_adjoint(a, b); }), bound);
  const Values inverse = back([&](View a, View b) { plan.inverse(a, b); });
  expect_adjoint(y, inverse, x, onwards([&](View a, View b) { plan.inverse_adjoint(a, b); }), bound);
}

TEST(Adjoint, OfEveryKindAndNormOnOneDevice) {
  int count = 0;
  for (int kind = 1; kind <= static_cast<int>(Kind::dst4); ++kind) {
    for (const Norm norm : {Norm::backward, Norm::ortho, Norm::forward, Norm::none}) {
      LocalPlan plan(rank_device(), {{3, 6 + kind % 2}, {Kind::none, static_cast<Kind>(kind)}, f64, norm});
      expect_adjoints(plan, {}, 2 * ++count);
    }
  }
}

TEST(Adjoint, OfRandomPlansOnUnevenAndEmptyBoxes) {
  for (int seed = 0; seed < seed_count(14); ++seed) {
    Dice dice(seed);
    Transform transform = random_transform(dice, dice.between(2, 3), 1500);
    if (seed % 4 == 3) transform = with_random_modes(dice, transform);
    Options options{.placement = random_placement(dice)};
    if (seed % 5 == 4) options.residence = Residence::host;
    if (seed % 5 == 2) options.mode = Mode::lean;
    if (seed % 2 == 1) {
      options.input_box = random_tiling(dice, transform.shape, world().size())[world().rank()];
      options.output_box =
          random_tiling(dice, output_shape(checked(transform)), world().size())[world().rank()];
    }
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Plan plan(rank_device(), MPI_COMM_WORLD, transform, options);
    expect_adjoints(plan, options, 2 * (seed * world().size() + world().rank()));
  }
}

TEST(Adjoint, IsRefusedWithFormulas) {
  LocalPlan plan(rank_device(), {{4}}, {.formulas = {.forward_load = "x = x^2"}});
  HeldValues a(Values(4), cf32), b(Values(4), cf32);
  expect_error<UsageError>("has no adjoints", [&] { plan.forward_adjoint(a, b); });
}

// The values of a box, with its axes in that order.
Values in_order(const Values& all, const Shape& shape, const Box& box, const std::vector<int>& order) {
  Box turned = box;
  for (std::size_t i = 0; i < order.size(); ++i) {
    turned.start[i] = box.start[order[i]];
    turned.shape[i] = box.shape[order[i]];
  }
  Values values;
  for (const Shape& place : positions_in(turned)) {
    Shape position = place;
    for (std::size_t i = 0; i < order.size(); ++i) position[order[i]] = place[i];
    values.push_back(all[offset_in(whole(shape), position)]);
  }
  return values;
}

void expect_moves(const Redistribution& move, const RedistributeOptions& options) {
  Redistribute redistribute(rank_device(), MPI_COMM_WORLD, move, options);
  SCOPED_TRACE(redistribute.report());
  const Values all = random_values(product(move.shape), move.element, 1);
  const Values x = in_order(all, move.shape, move.source_box, move.source_order);
  const Values y = in_order(all, move.shape, move.target_box, move.target_order);
  HeldValues source(x, move.element), target(Values(y.size()), move.element);
  redistribute.run(source, target);
  expect_near(target.values(), y, 0);

  const Values v = random_values(std::ssize(y), move.element, 2 + world().rank());
  HeldValues other(v, move.element);
  redistribute.adjoint(other, source);
  expect_adjoint(x, y, v, source.values(), is_double(move.element) ? 1e-15 : 1e-7);
  expect_near(other.values(), v, 0);
}

std::vector<int> random_order(Dice& dice, const Shape& shape) {
  std::vector<int> order = axes_between(0, static_cast<int>(shape.size()));
  dice.shuffle(order);
  return dice.one_in(3) ? std::vector<int>() : order;
}

TEST(Adjoint, OfRedistributionsThatOverlapAndLeaveOut) {
  for (int seed = 0; seed < seed_count(24); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    const DeclaredNodes nodes(dice.between(1, 4));
    Redistribution move{.shape = Shape(dice.between(1, 4)),
                        .element = static_cast<Element>(dice.between(0, 3))};
    for (Index& extent : move.shape) extent = dice.between(1, move.shape.size() > 3 ? 9 : 40);
    move.source_box = random_tiling(dice, move.shape, world().size())[world().rank()];
    for (int rank = 0; rank < world().size(); ++rank) {
      const std::vector<Box> tiles = random_tiling(dice, move.shape, 2);
      if (rank == world().rank()) move.target_box = tiles.front();
    }
    move.source_order = random_order(dice, move.shape);
    move.target_order = random_order(dice, move.shape);
    expect_moves(move, {.mode = seed % 3 == 0 ? Mode::lean : Mode::fast});
  }
}

TEST(Pencils, GoFromEachAxisToEachOther) {
  const Shape shape{7, 3, 34};
  for (const Grid grid : {Grid{2, 2}, Grid{4, 1}, Grid{1, 4}}) {
    for (int from = 0; from < 3; ++from) {
      const int to = (from + 1) % 3;
      const Box source = pencil_box(shape, grid, world().rank(), from);
      EXPECT_EQ(source.shape[from], shape[from]);
      expect_moves(
          {shape, cf32, source, pencil_box(shape, grid, world().rank(), to), {}, {(to + 1) % 3, from, to}},
          {});
    }
  }
}

TEST(Pencils, RefuseBadArguments) {
  expect_error<UsageError>("axis", [] { pencil_box({4, 4, 4}, {2, 2}, 0, 3); });
  expect_error<UsageError>("ank", [] { pencil_box({4, 4, 4}, {2, 2}, 4, 0); });
  const Box box = pencil_box({4, 4}, {4, 1}, world().rank(), 1);
  const std::vector<int> order{world().rank() == 2 ? 0 : 1, 0};
  expect_error<UsageError>(
      "order", [&] { Redistribute(rank_device(), MPI_COMM_WORLD, {{4, 4}, f32, box, box, order}); });
}

}  // namespace
}  // namespace weft
