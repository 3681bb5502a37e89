#include <fmt/format.h>

#include <numbers>

#include "core/transform.hpp"
#include "tests/dist/held_values.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using Value = Values::value_type;
const Shape kShape{9, 14, 11};

// One rank has nothing.
Space uneven_space(Element element) {
  const std::vector<Box> boxes{
      {{0, 0, 0}, {2, 14, 11}}, {{2, 0, 0}, {7, 5, 11}}, {{9, 0, 0}, {0, 14, 11}}, {{2, 5, 0}, {7, 9, 11}}};
  return space_over(MPI_COMM_WORLD, kShape, element, boxes.at(world().rank()));
}

TEST(Map, MixesTypesAndKnowsIndices) {
  const Space space = uneven_space(cf64);
  Map map(rank_device(), space, "t = u * conj(v); r = re(t) + i0 + 10*i1 + 200*i2; u = a*t + r; v = u;",
          {{"u", "v", {"r", f32}}, {{"a", 1}}});
  const Values u = random_values(space.box().size(), cf64, 1), v = random_values(space.box().size(), cf64, 2);
  Values r, w;
  for (const Shape& at : positions_in(space.box())) {
    const Value t = u[r.size()] * std::conj(v[r.size()]);
    r.emplace_back(t.real() + at[0] + 10 * at[1] + 200 * at[2]);
    w.push_back(-3.0L * t + r.back());
  }
  HeldValues held_u(u, cf64), held_v(v, cf64), held_r(Values(r.size()), f32);
  map.set("a", -3);
  map.apply({held_u, held_v, held_r});
  expect_near(held_r.values(), r, 2e-4);
  expect_near(held_u.values(), w, 1e-12);
  expect_near(held_v.values(), w, 1e-12);
}

TEST(Map, KnowsFrequenciesAndWavenumbers) {
  const Plan plan(
      rank_device(), MPI_COMM_WORLD,
      {.shape = {5, 12, 8}, .kinds = {Kind::dst2, Kind::c2c, Kind::r2c}, .element = f64, .modes = {5, 8, 6}});
  Values wanted;
  for (const Shape& at : positions_in(plan.output_box())) {
    const long double k0 = at[0] + 1, k1 = at[1] < 4 ? at[1] : at[1] - 8, k2 = at[2];
    wanted.emplace_back(k0 + 10 * k1 + 100 * k2 + std::hypot(k0, k1, k2),
                        k0 / 10 + 10 * k1 / 12 + 100 * k2 / 8);
    EXPECT_DOUBLE_EQ(plan.frequencies(1, 0.5).at(at[1] - plan.output_box().start[1]),
                     static_cast<double>(k1 / 6));
  }
  HeldValues u(Values(wanted.size()), cf64);
  Map(rank_device(), plan.spectrum(), "u = k0 + 10*k1 + 100*k2 + k + i*(f0 + 10*f1 + 100*f2)", {{"u"}})
      .apply({u});
  expect_near(u.values(), wanted, 1e-12);
}

TEST(Map, ReadsNeighboursAndLeavesGhostCells) {
  const Space space = uneven_space(f64);
  const Box padded = with_ghosts(space.box(), {1, 0, 2}), target = with_ghosts(space.box(), {0, 1, 0});
  const Values u = random_values(padded.size(), f64, 1);
  Values wanted(target.size(), 7);
  HeldValues held_u(u, f64), g(wanted, f64);
  for (const Shape& at : positions_in(space.box()))
    wanted[offset_in(target, at)] =
        u[offset_in(padded, {at[0] + 1, at[1], at[2] - 2})] - u[offset_in(padded, at)];
  Map(rank_device(), space, "g = u[1, 0, -2] - u", {{{"g", {}, {0, 1, 0}}, {"u", {}, {1, 0, 2}}}})
      .apply({g, held_u});
  expect_near(g.values(), wanted, 1e-15);
}

void expect_stencil(const Shape& shape) {
  const Box box = slice(whole(shape), 0, world().rank(), world().size()),
            padded = with_ghosts(box, {1, 1, 0});
  const Space space = space_over(MPI_COMM_WORLD, shape, f64, box);
  const Values u = random_values(padded.size(), f64, 1);
  Values wanted;
  long double sum = 0;
  for (const Shape& at : positions_in(box)) {
    const auto near = [&](Index a, Index b) { return u[offset_in(padded, {at[0] + a, at[1] + b, at[2]})]; };
    wanted.push_back(near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1) + near(0, 0) + Value(7 + at[0]));
    sum += wanted.back().real();
  }
  HeldValues held_u(u, f64), v(Values(box.size(), 7), f64);
  const std::string stencil = "u[-1,0,0] + u[1,0,0] + u[0,-1,0] + u[0,1,0] + u + v + i0";
  const std::vector<NamedArray> arrays{"v", {"u", {}, {1, 1, 0}}};
  const std::vector<long double> sums = world().gather(sum);
  EXPECT_NEAR(Reduce(rank_device(), space, "sum(" + stencil + ")", {arrays}).run({v, held_u}).at(0),
              static_cast<double>(std::reduce(sums.begin(), sums.end())),
              1e-12 * static_cast<double>(product(shape)));
  Map(rank_device(), space, "v = " + stencil, {arrays}).apply({v, held_u});
  expect_near(v.values(), wanted, 1e-14);
}

// A thread takes a patch of elements, which overhangs a box of odd extents. Large planes go in bands.
TEST(Map, AStencilCountsEachElementOnceAndMayAddToItsResult) {
  expect_stencil({21, 7, 3});
  expect_stencil({5, 601, 900});
}

TEST(Map, TakesOneArrayAsInputAndResultButNoOtherOverlap) {
  Map map(rank_device(), Space(f32), "w = 2 * u", {{"w", "u"}});
  HeldValues held(Values(1001, 3), f32);
  const View all = held;
  map.apply({all, all});
  expect_near(held.values(), Values(1001, 6), 0);
  expect_error<UsageError>("overlap", [&] { map.apply({all.part(0, 8), all.part(4, 8)}); });
  expect_error<UsageError>("has 9 elements", [&] { map.apply({all.part(0, 8), all.part(16, 9)}); });
  expect_error<UsageError>("read-only", [&] { map.apply({all.read_only(), all}); });
  expect_error<UsageError>("The call has 1 arrays", [&] { map.apply({all}); });
}

TEST(Map, RefusesBadFormulasOnAllRanks) {
  const Space space = uneven_space(f32);
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"w = u +", "expected a number"},
           {"w = u; }", "expected a name"},
           {"w = u /* */", "expected a number"},
           {"w = i * u", "takes real values"},
           {"w = k0 * u", "only in a plan's spectrum"},
           {"w = i3 * u", "no axis 3"},
           {"v = u; w = u", "no later formula uses it"},
           {"w = 1", "No formula uses the array 'u'"},
           {"w = u[0,2,0]", "1 ghost cell along axis 1"},
           {"w = u[0,1]", "expected ','"},
           {"w = u[0,1,0]; u = w", "since its neighbours are read"},
           {"pi = u; w = pi", "cannot be assigned"},
           {"w = 2 * u", "same"}}) {
    SCOPED_TRACE(text);
    expect_error<UsageError>(words, [&] {
      Map(rank_device(), space, world().rank() == 3 ? text : "w = u", {{"w", {"u", {}, {1, 1, 1}}}});
    });
  }
  expect_error<UsageError>("needs a name of letters",
                           [&] { Map(rank_device(), space, "w = 1", {{"w", "u);"}}); });

  Map map(rank_device(), space, "w = a", {{"w"}, {{"a", 0}}});
  HeldValues w(Values(space.box().size()), f32);
  map.set("a", world().rank());
  expect_error<UsageError>("same values", [&] { map.apply({w}); });
}

TEST(Reduce, SumsInDoubleAndGivesAllRanksTheSameBits) {
  const Space space = uneven_space(f32);
  Values all = random_values(product(kShape), f32, 1);
  all.front() = 1e8;
  all.back() = -1e8;
  long double sum = 0;
  for (const Value& value : all) sum += value.real();
  HeldValues u(values_in(all, kShape, space.box()), f32);
  const std::vector<double> found =
      Reduce(rank_device(), space, "sum(u); min(u); max(u + i0); sum(1)", {{"u"}}).run({u});
  ASSERT_EQ(found.size(), 4);
  EXPECT_NEAR(found[0], static_cast<double>(sum), 1e-6);
  EXPECT_EQ(found[1], -1e8);
  EXPECT_EQ(found[2], 1e8);
  EXPECT_EQ(found[3], product(kShape));
  EXPECT_THAT(world().gather(found[0]), testing::Each(found[0]));
}

TEST(Reduce, DoesNotHideANan) {
  const Space space = uneven_space(f32);
  Values all(product(kShape), 1);
  all[777] = NAN;
  HeldValues u(values_in(all, kShape, space.box()), f32);
  EXPECT_THAT(Reduce(rank_device(), space, "sum(u); min(u); max(u)", {{"u"}}).run({u}),
              testing::Each(testing::IsNan()));
}

// The reference is the whole spectrum of the same data.
TEST(Reduce, CountsTheHalfThatIsNotStored) {
  constexpr Index kShells = 6;
  for (const Shape& shape : {Shape{5, 7, 8}, Shape{5, 7, 9}}) {
    const Values all = random_values(product(shape), f64, 1);
    const Values spectrum = reference_transform(checked({shape, {Kind::c2c}, cf64}), Direction::forward, all);
    std::vector<double> by_shells(2 * kShells);
    double odd = 0;
    for (const Shape& at : positions_in(whole(shape))) {
      const auto k = [&](int axis) {
        return static_cast<double>(2 * at[axis] < shape[axis] ? at[axis] : at[axis] - shape[axis]);
      };
      const Value value = spectrum[offset_in(whole(shape), at)];
      odd += static_cast<double>(k(1) * value.imag() + k(0) * value.real() + std::norm(value));
      const Index shell = std::lround(std::hypot(k(0), k(1), k(2)));
      if (shell >= kShells) continue;
      by_shells[shell] += static_cast<double>(std::norm(value));
      by_shells[kShells + shell] += 1;
    }

    Plan plan(rank_device(), MPI_COMM_WORLD, {shape, {Kind::r2c}, f64});
    HeldValues x(values_in(all, shape, plan.input_box()), f64), u(Values(plan.output_box().size()), cf64);
    plan.forward(x, u);
    EXPECT_NEAR(
        Reduce(rank_device(), plan.spectrum(), "sum(k1*im(u) + k0*re(u) + abs(u)^2)", {{"u"}}).run({u}).at(0),
        odd, 1e-9);
    Reduce shells(rank_device(), plan.spectrum(), "sum(abs(u)^2); sum(1)",
                  {.arrays = {"u"}, .shells = kShells});
    EXPECT_THAT(shells.run({u}), testing::Pointwise(testing::DoubleNear(1e-9), by_shells));
  }
}

// So many shells do not fit shared memory.
TEST(Reduce, SumsByShellsThatAFormulaChooses) {
  for (const Index count : {14, 20000}) {
    Reduce profile(rank_device(), uneven_space(f32), "shell = i1 - 1; sum(i1)", {.shells = count});
    std::vector<double> wanted(count);
    for (Index i = 1; i < kShape[1]; ++i) wanted[i - 1] = static_cast<double>(i * kShape[0] * kShape[2]);
    EXPECT_EQ(profile.run({}), wanted);
    EXPECT_EQ(profile.run({}), wanted);
  }
}

TEST(Reduce, RefusesBadFormulas) {
  const Space space({4}, cf32);
  const auto make = [&](const char* text, Index shells) {
    Reduce(rank_device(), space, text, {{"u"}, {}, shells});
  };
  expect_error<UsageError>("takes real values", [&] { make("sum(u)", 0); });
  expect_error<UsageError>("can only be read", [&] { make("u = 1; sum(1)", 0); });
  expect_error<UsageError>("only sums", [&] { make("shell = i0; max(re(u))", 2); });
  expect_error<UsageError>("must assign to 'shell'", [&] { make("sum(re(u))", 2); });
  expect_error<UsageError>("number of shells", [&] { make("shell = i0; sum(re(u))", -1); });
}

}  // namespace
}  // namespace weft
