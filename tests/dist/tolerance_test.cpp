// Mantissas of few bits on the wire, through the kernels.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <weftfft/weftfft.hpp>

#include "core/wire_format.hpp"
#include "device/device_state.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/values.hpp"

namespace weft {
namespace {

using enum Kind;
using testing::HasSubstr;

// Small chunks, and with `shared_bytes` lines that are long.
Device small_device(std::optional<Bytes> shared_bytes = {}) {
  Limits limits = limits_of(rank_device());
  limits.least_chunk = 512;
  limits.shared_bytes = shared_bytes.value_or(limits.shared_bytes);
  return with_limits(rank_device(), limits);
}

template <class Call>
Values result_of(const Values& mine, Element from, Index size, Element to, const Call& call) {
  AnyArray source(rank_device(), from, std::ssize(mine));
  AnyArray target(rank_device(), to, size);
  source.upload_bytes(encode(mine, from));
  call(source.view(), target.view());
  std::vector<std::byte> bytes(size * bytes_of(to));
  target.download_bytes(bytes);
  return decode(bytes, to);
}

// Collective. Over all ranks, of every `step`th value from `first` on.
double l2_error(const Values& got, const Values& wanted, std::size_t first = 0, std::size_t step = 1) {
  std::array<long double, 2> mine{};
  for (std::size_t i = first; i < got.size(); i += step)
    mine = {mine[0] + std::norm(got[i] - wanted[i]), mine[1] + std::norm(wanted[i])};
  std::array<long double, 2> sums{};
  for (const auto& [error, norm] : world().gather(mine)) sums = {sums[0] + error, sums[1] + norm};
  return static_cast<double>(std::sqrt(sums[0] / sums[1]));
}

// The items are neighbours in memory, and each has its own kind of hard data.
TEST(Tolerance, HoldsForEachItemOfABatchWhateverItsData) {
  const Transform transform = checked({{8, 72, 5}, {c2c, c2c, none}, cf32, Norm::ortho});
  Values all = random_values(product(transform.shape), cf32, 1);
  for (std::size_t i = 0; i < all.size(); i += 5) {
    all[i + 1] += 1e4;
    all[i + 2] *= i == 200 ? 1e8L : 1;
    all[i + 3] *= 1e-30L;
    all[i + 4] *= 1e30L;
  }
  all = decode(encode(all, cf32), cf32);
  const Values spectrum = reference_transform(transform, Direction::forward, all);
  for (const Mode mode : {Mode::fast, Mode::lean}) {
    Plan plan(small_device(), MPI_COMM_WORLD, transform,
              {.mode = mode, .grid = Grid{4, 1}, .transport = test_transport(), .tolerance = 2e-4});
    EXPECT_THAT(plan.report(), HasSubstr("with 16-bit mantissas"));
    const Values got =
        result_of(values_in(all, transform.shape, plan.input_box()), cf32, plan.output_box().size(), cf32,
                  [&](View input, View output) { plan.forward(input, output); });
    const Values wanted = values_in(spectrum, transform.shape, plan.output_box());
    for (std::size_t item = 0; item < 5; ++item) EXPECT_LT(l2_error(got, wanted, item, 5), 2e-4) << item;
    EXPECT_GT(l2_error(got, wanted, 0, 5), 1e-6);
  }
}

// The passes before the exchanges store columns and rows, paired lines, parts of complex elements, a
// convolution, and lines too long for a block.
TEST(Tolerance, HoldsWhicheverPassPacks) {
  struct Case {
    Transform transform;
    Grid grid;
    double tolerance;
    std::string wanted;
    std::optional<Bytes> shared_bytes{};
  };
  for (const auto& [transform, grid, tolerance, wanted, shared_bytes] : std::vector<Case>{
           {{{6, 37, 70}, {dct2, c2c, r2c}, f32, Norm::ortho, {6, 34, 68}}, {2, 2}, 1e-3, "16-bit"},
           {{{9, 70}, {dct2}, f32}, {4, 1}, 1e-5, "24-bit"},
           {{{12, 67}, {dst1, c2c}, cf64}, {4, 1}, 1e-7, "32-bit"},
           {{{12, 300}, {c2c}, cf64}, {4, 1}, 1e-12, "48-bit", 1_KiB}}) {
    for (const Index ranks_per_node : {4, 2}) {
      if (ranks_per_node == 4 && grid.q == 1) continue;
      const DeclaredNodes nodes(ranks_per_node);
      const Device device = small_device(shared_bytes);
      Plan plan(device, MPI_COMM_WORLD, transform,
                {.grid = grid, .transport = test_transport(), .tolerance = tolerance});
      EXPECT_THAT(plan.report(), HasSubstr(wanted));
      expect_right(plan, device, transform, Placement::out_of_place, tolerance);
    }
  }
}

TEST(Tolerance, HoldsForAFilterAndItsAdjoint) {
  const Filtering filtering{{20, 36}, {r2c}, f32, Formula{"exp(-4*f^2)"}, {24, 40}, Padding::reflect};
  Filter exact(small_device(), MPI_COMM_WORLD, filtering, {.transport = test_transport()});
  Filter packed(small_device(), MPI_COMM_WORLD, filtering,
                {.transport = test_transport(), .tolerance = 1e-3});
  EXPECT_THAT(packed.report(), HasSubstr("with 16-bit mantissas"));
  const Values mine = random_values(exact.box().size(), f32, world().rank());
  for (const bool is_adjoint : {false, true}) {
    const auto by = [&](Filter& filter) {
      return result_of(mine, f32, std::ssize(mine), f32, [&](View input, View output) {
        is_adjoint ? filter.adjoint(input, output) : filter.apply(input, output);
      });
    };
    const Values wanted = by(exact);
    EXPECT_THAT(l2_error(by(packed), wanted), testing::AllOf(testing::Gt(1e-6), testing::Lt(1e-3)));
  }
}

// Each rank's row goes to the next rank.
Values passed_on(const Values& row, Element element, int bits) {
  const auto row_of = [&](int rank) { return Box{{rank % world().size(), 0}, {1, std::ssize(row)}}; };
  Redistribute move(
      rank_device(), MPI_COMM_WORLD,
      {{world().size(), std::ssize(row)}, element, row_of(world().rank()), row_of(world().rank() + 1)},
      {.transport = test_transport(), .tolerance = 1.01 * group_error(bits)});
  EXPECT_THAT(move.report(), HasSubstr(fmt::format("with {}-bit mantissas", bits)));
  return result_of(row, element, std::ssize(row), element,
                   [&](View source, View target) { move.run(source, target); });
}

TEST(Tolerance, AGroupAtItsWorstMeetsTheBound) {
  for (const auto& [element, bits] : {std::pair(f32, 16), {cf32, 24}, {f64, 32}, {cf64, 48}}) {
    const bool is_f64 = is_double(element);
    const long double largest =
        is_f64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    const long double least =
        is_f64 ? std::numeric_limits<double>::denorm_min() : std::numeric_limits<float>::denorm_min();
    // One value sets the step, and the others lie just under half a step. Then come the ends of the range.
    Values row(kGroupSize, std::ldexp(0.99L, 1 - bits));
    row[0] = 1;
    row.resize(2 * kGroupSize, -largest);
    row.resize(3 * kGroupSize, 3 * least);
    row.resize(3 * kGroupSize + 5, 0);
    row = decode(encode(row, element), element);
    const Values got = passed_on(row, element, bits);
    const auto group = [](const Values& values, Index number) {
      return Values(values.begin() + number * kGroupSize, values.begin() + (number + 1) * kGroupSize);
    };
    EXPECT_THAT(l2_error(group(got, 0), group(row, 0)) / group_error(bits),
                testing::AllOf(testing::Gt(0.9), testing::Lt(1)));
    EXPECT_LT(l2_error(group(got, 1), group(row, 1)), group_error(bits));
    EXPECT_TRUE(std::equal(got.begin() + 2 * kGroupSize, got.end(), row.begin() + 2 * kGroupSize));
  }
}

TEST(Tolerance, NanAndInfinityStayWhatAndWhereTheyAre) {
  Values row(20, {1, -2});
  row[1] = {INFINITY, 3};
  row[2] = {4, -INFINITY};
  row[17] = {NAN, 0};
  Values got = passed_on(row, cf32, 24);
  EXPECT_TRUE(std::isnan(got[17].real()));
  got[17].real(0);
  row[17].real(0);
  EXPECT_EQ(got, row);

  Plan plan(small_device(), MPI_COMM_WORLD, {{8, 72, 5}, {c2c, c2c, none}, cf32, Norm::ortho},
            {.mode = Mode::fast, .grid = Grid{4, 1}, .transport = test_transport(), .tolerance = 2e-4});
  Values mine(plan.input_box().size(), 1);
  if (world().rank() == 1) mine[0] = NAN;
  const Values spectrum = result_of(mine, cf32, plan.output_box().size(), cf32,
                                    [&](View input, View output) { plan.forward(input, output); });
  for (std::size_t i = 0; i < spectrum.size(); ++i)
    ASSERT_EQ(std::isnan(std::norm(spectrum[i])), i % 5 == 0) << i;
}

TEST(Tolerance, MustBeOneThatCanBeMetAndTheSameOnAllRanks) {
  const auto refuses = [](const std::string& cause, Element element, double tolerance) {
    expect_error<UsageError>(cause, [&] {
      Plan(rank_device(), MPI_COMM_WORLD, {{8, 8}, {c2c}, element}, {.tolerance = tolerance});
    });
  };
  refuses("f32 arithmetic can keep to no less than 1e-06. Use f64.", f32, 1e-7);
  refuses("f64 arithmetic can keep to no less than 2e-15", f64, 1e-16);
  for (const double tolerance : {0.0, -1.0, 1.0, double{NAN}})
    refuses("above 0 and below 1", f32, world().rank() == 2 ? tolerance : 0.1);
  refuses("tolerance 0.01", f32, world().rank() == 2 ? 0.01 : 0.1);
}

}  // namespace
}  // namespace weft
