// What a plan does at the ends of a call: formulas, ghost cells, and one field after another.
#include <fmt/format.h>

#include <list>

#include "core/element.hpp"
#include "core/transform.hpp"
#include "dist/job.hpp"
#include "tests/dist/held_values.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

constexpr long double kGhost = 7;

TransformFormulas formulas_for(const Transform& transform) {
  const Element real = is_double(transform.element) ? f64 : f32;
  return {.forward_load = "x = x * x + w * i0",
          .forward_store = "x = a * x * m + i1",
          .inverse_load = "x = (x + m) / (1 + i0)",
          .inverse_store = "x = x * w - a * i1",
          .input_arrays = {{"w", real}},
          .output_arrays = {"m"},
          .parameters = {{"a", 0}}};
}

Values padded_with(const Values& values, const Box& box, const Shape& ghosts) {
  const Box padded = with_ghosts(box, ghosts);
  Values all(padded.size(), kGhost);
  for (const Shape& at : positions_in(box)) all[offset_in(padded, at)] = values[offset_in(box, at)];
  return all;
}

struct Ends {
  Values source;
  Values result;
};

// What formulas_for() asks for, with a = 2, or the plain transform.
Ends reference_ends(const Transform& transform, Direction direction, const Values& w, const Values& m,
                    Element element, std::uint64_t seed) {
  const bool is_forward = direction == Direction::forward;
  const std::vector<Shape> from = positions_in(whole(is_forward ? transform.shape : output_shape(transform)));
  const std::vector<Shape> to = positions_in(whole(is_forward ? output_shape(transform) : transform.shape));
  const Values source = random_values(std::ssize(from), element, seed);
  Values x = source;
  for (std::size_t i = 0; i < x.size() && !w.empty(); ++i) {
    const long double i0 = from[i][0];
    x[i] = is_forward ? x[i] * x[i] + w[i] * i0 : (x[i] + m[i]) / (1 + i0);
  }
  x = reference_transform(transform, direction, x);
  for (std::size_t i = 0; i < x.size() && !w.empty(); ++i) {
    const long double i1 = to[i][1];
    x[i] = is_forward ? 2.0L * x[i] * m[i] + i1 : x[i] * w[i] - 2 * i1;
  }
  return {source, x};
}

template <class AnyPlan>
void expect_ends(AnyPlan& plan, const Transform& asked, const Options& options, int fields) {
  SCOPED_TRACE(plan.report());
  const Transform transform = checked(asked);
  const Element in = plan.input_element(), out = plan.output_element();
  const auto input_part = [&](const Values& all) {
    return values_in(all, transform.shape, plan.input_box());
  };
  const auto output_part = [&](const Values& all) {
    return values_in(all, output_shape(transform), plan.output_box());
  };
  const auto part_of = [&](const Values& all, bool is_input) {
    return is_input ? padded_with(input_part(all), plan.input_box(), options.ghosts) : output_part(all);
  };
  Values w, m;
  std::list<HeldValues> formula_arrays;
  if (!options.formulas.parameters.empty()) {
    const Element real = is_double(in) ? f64 : f32;
    w = random_values(product(transform.shape), real, 1);
    m = random_values(product(output_shape(transform)), out, 2);
    plan.set("a", 2);
    plan.set_array("w", formula_arrays.emplace_back(input_part(w), real));
    plan.set_array("m", formula_arrays.emplace_back(output_part(m), out));
  }

  const bool in_place = options.placement == Placement::in_place;
  for (const Direction direction : kDirections) {
    const bool is_forward = direction == Direction::forward;
    const Element from = is_forward ? in : out, to = is_forward ? out : in;
    std::vector<Ends> ends;
    std::list<ResidentArray> arrays, results;
    std::vector<View> sources, targets;
    for (int field = 0; field < fields; ++field) {
      ends.push_back(reference_ends(transform, direction, w, m, from, 3 + field));
      std::vector<std::byte> bytes = encode(part_of(ends.back().source, is_forward), from);
      if (in_place) bytes.resize(plan.capacity_bytes());
      sources.push_back(
          (in_place ? results : arrays).emplace_back(rank_device(), plan.mode(), bytes).view().as(from));
      if (!in_place)
        results.emplace_back(rank_device(), plan.mode(),
                             encode(Values(part_of(ends.back().result, !is_forward).size(), kGhost), to));
      targets.push_back(results.back().view().as(to));
    }
    is_forward ? plan.forward_fields(sources, targets) : plan.inverse_fields(sources, targets);
    for (const Ends& field : ends) {
      const Values wanted = part_of(field.result, !is_forward);
      const Values got = decode(std::span(results.front().bytes()).first(wanted.size() * bytes_of(to)), to);
      results.pop_front();
      const long double largest =
          std::abs(std::ranges::max(field.result, {}, [](const auto& z) { return std::norm(z); }));
      // A store's formula may make the largest values small, and leave the rounding errors of others.
      expect_near(got, wanted, (w.empty() ? 1 : 8) * error_bound(transform) * static_cast<double>(largest));
    }
  }
}

Options random_options(Dice& dice, const Transform& transform, int seed) {
  Options options{.placement = random_placement(dice)};
  if (seed % 4 != 3) options.formulas = formulas_for(transform);
  if (seed % 6 == 2) options.mode = Mode::lean;
  if (seed % 6 == 4) options.residence = Residence::host;
  if (seed % 2 == 1 && options.placement != Placement::in_place) {
    while (options.ghosts.size() < transform.shape.size()) options.ghosts.push_back(dice.between(0, 2));
  }
  return options;
}

TEST(Ends, OfRandomPlans) {
  for (int seed = 0; seed < seed_count(12); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    const DeclaredNodes nodes(dice.between(1, 4));
    Transform transform = random_transform(dice, dice.between(2, 3), 1500);
    if (dice.one_in(4)) transform = with_random_modes(dice, transform);
    Options options = random_options(dice, transform, seed);
    if (dice.one_in(3))
      options.input_box = random_tiling(dice, transform.shape, world().size())[world().rank()];
    if (dice.one_in(3))
      options.output_box =
          random_tiling(dice, output_shape(checked(transform)), world().size())[world().rank()];
    Plan plan(rank_device(), MPI_COMM_WORLD, transform, options);
    expect_ends(plan, transform, options, static_cast<int>(dice.between(1, 3)));
  }
}

// Each rank tries other plans.
TEST(Ends, OfRandomPlansOnOneDevice) {
  for (int seed = world().rank(); seed < seed_count(12); seed += world().size()) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(1000 + seed);
    Transform transform = random_transform(dice, dice.between(2, 3), 1500);
    if (dice.one_in(4)) transform = with_random_modes(dice, transform);
    const Options options = random_options(dice, transform, seed);
    const Layout dense{options.placement == Placement::in_place ? dense_strides(transform.shape) : Shape()};
    LocalPlan plan(rank_device(), transform,
                   {.placement = options.placement,
                    .residence = options.residence,
                    .mode = options.mode,
                    .input_layout = dense,
                    .ghosts = options.ghosts,
                    .formulas = options.formulas});
    expect_ends(plan, transform, options, 2);
  }
}

TEST(Ends, FormulasAndGhostCellsCostNoPass) {
  const Transform transform{{16, 12, 20}, {Kind::r2c}};
  const auto passes = [&](const Options& options) {
    Plan plan(rank_device(), MPI_COMM_WORLD, transform, options);
    return detail::Job::of(plan).graph().resources.passes.size();
  };
  EXPECT_EQ(passes({.ghosts = {1, 2, 1}, .formulas = formulas_for(transform)}), passes({}));
}

// The volume is large enough to travel in several chunks.
TEST(Ends, AFieldLeavesBeforeTheLastHasEnded) {
  const Device& device = rank_device();
  Plan plan(device, MPI_COMM_WORLD, {{256, 256, 256}}, {.grid = Grid{4, 1}, .transport = Transport::mpi});
  for (const CallGraph& call : detail::Job::of(plan).graph().calls) {
    EXPECT_GT(call.late_tasks, 0);
    ASSERT_GT(call.early_tasks, 0) << plan.report();
    EXPECT_TRUE(std::holds_alternative<Send>(call.tasks[call.early_tasks - 1].action)) << plan.report();
  }

  std::list<AnyArray> arrays;
  const auto another = [&] { return arrays.emplace_back(device, cf32, plan.input_box().size()).view(); };
  const std::vector<View> x{another(), another()}, y{another(), another()};
  const View alone = another();
  Map(device, plan.space(), "u = sin(i0 * i1 + i2); v = i * cos(i0 + i1 * i2)", {{"u", "v"}}).apply(x);
  Reduce distance(device, plan.space(), "max(abs(u - v))", {{"u", "v"}});
  plan.forward_fields(x, y);
  for (const int field : {0, 1}) {
    plan.forward(x[field], alone);
    EXPECT_EQ(distance.run({y[field], alone}).at(0), 0);
  }
  plan.inverse_fields(y, x);
  for (const int field : {0, 1}) {
    plan.inverse(y[field], alone);
    EXPECT_EQ(distance.run({x[field], alone}).at(0), 0);
  }
}

TEST(Ends, RefuseOnAllRanks) {
  const Transform transform{{8, 8}, {Kind::r2c}};
  const bool is_odd_one = world().rank() == 2;
  const auto make = [&](const Options& options) {
    Plan(rank_device(), MPI_COMM_WORLD, transform, is_odd_one ? options : Options());
  };
  expect_error<UsageError>("takes real values", [&] { make({.formulas = {.forward_load = "x = i * x"}}); });
  expect_error<UsageError>("only in a plan's spectrum",
                           [&] { make({.formulas = {.inverse_store = "x = k * x"}}); });
  expect_error<UsageError>("same", [&] { make({.formulas = {.forward_store = "x = k * x"}}); });
  expect_error<UsageError>("ghost", [&] { make({.placement = Placement::in_place, .ghosts = {1, 1}}); });

  Plan plan(rank_device(), MPI_COMM_WORLD, transform,
            {.formulas = {.forward_load = "x = x * w", .input_arrays = {"w"}}});
  HeldValues x(Values(plan.input_box().size()), f32), w(Values(plan.input_box().size()), f32);
  HeldValues y(Values(plan.output_box().size()), cf32), z(Values(plan.output_box().size()), cf32);
  if (!is_odd_one) plan.set_array("w", w);
  expect_error<UsageError>("has not provided it", [&] { plan.forward(x, y); });
  plan.set_array("w", w);
  expect_error<UsageError>("overlaps", [&] { plan.forward_fields({x, x}, {y, y}); });
  expect_error<UsageError>("as many fields",
                           [&] { is_odd_one ? plan.forward(x, y) : plan.forward_fields({x, x}, {y, z}); });
}

}  // namespace
}  // namespace weft
