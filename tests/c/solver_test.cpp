#include <array>
#include <numbers>

#include "tests/c/handles.hpp"

namespace weft::c {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using OwnedSpace = Owned<weftfft_space, weftfft_space_destroy>;

TEST(Solver, DifferentiatesByAHaloAndAMapAndSums) {
  const std::int64_t length = 4, width = 1;
  const weftfft_box box{.start = {2 * rank()}, .shape = {2}};
  OwnedSpace space;
  ok(weftfft_space_create(MPI_COMM_WORLD, &length, 1, WEFTFFT_F64, &box, &space));
  Owned<weftfft_halo, weftfft_halo_destroy> halo;
  ok(weftfft_halo_create(device(), space, &width, 1 << 0, nullptr, &halo));
  weftfft_halo_info info;
  ok(weftfft_halo_describe(halo, &info));
  EXPECT_EQ(info.padded_box.start[0], 2 * rank() - 1);
  EXPECT_EQ(info.bytes, 32);

  using Values = std::vector<double>;
  const Doubles u(rank() == 0 ? Values{0, 1, 2, 0} : Values{0, 4, 8, 0});
  ok(weftfft_halo_update(halo, u, nullptr));
  u.expect(rank() == 0 ? Values{8, 1, 2, 4} : Values{2, 4, 8, 1});

  const std::array<weftfft_named_array, 2> arrays{{{.name = "g"}, {.name = "u", .ghosts = &width}}};
  const weftfft_parameter step{"h", 1};
  const weftfft_formulas difference{.text = "g = (u[1] - u[-1]) / h",
                                    .arrays = arrays.data(),
                                    .parameters = &step,
                                    .array_count = 2,
                                    .parameter_count = 1};
  Owned<weftfft_map, weftfft_map_destroy> map;
  ok(weftfft_map_create(device(), space, &difference, &map));
  ok(weftfft_map_set(map, "h", 0.5));
  const Doubles g({0, 0});
  const std::array<weftfft_view, 2> views{g, u};
  ok(weftfft_map_apply(map, views.data(), 2, nullptr));
  ok(weftfft_map_synchronize(map, 60));
  g.expect(rank() == 0 ? Values{-12, 6} : Values{12, -6});
  EXPECT_EQ(weftfft_map_apply(map, rank() == 0 ? nullptr : views.data(), 2, nullptr), WEFTFFT_USAGE_ERROR);

  const weftfft_formulas totals{.text = "sum(g^2); min(g)", .arrays = arrays.data(), .array_count = 1};
  Owned<weftfft_reduce, weftfft_reduce_destroy> reduce;
  ok(weftfft_reduce_create(device(), space, &totals, &reduce));
  Values results(2);
  ok(weftfft_reduce_run(reduce, views.data(), 1, results.data(), 2, nullptr));
  EXPECT_THAT(results, ElementsAre(360, -12));
  EXPECT_EQ(weftfft_reduce_run(reduce, views.data(), 1, results.data(), 1 + rank(), nullptr),
            WEFTFFT_USAGE_ERROR);

  ok(weftfft_halo_accumulate(halo, u, nullptr));
  u.expect(rank() == 0 ? Values{0, 2, 4, 0} : Values{0, 8, 16, 0});
  ok(weftfft_halo_close(halo));

  Owned<weftfft_map, weftfft_map_destroy> refused;
  EXPECT_EQ(weftfft_map_create(device(), space, rank() == 0 ? &difference : nullptr, &refused),
            WEFTFFT_USAGE_ERROR);
  EXPECT_THAT(weftfft_last_error(), HasSubstr("rank 1"));
}

constexpr weftfft_transform kLine{.shape = {4}, .kinds = {WEFTFFT_R2C}, .axes = 1, .element = WEFTFFT_F64};

TEST(Solver, TransformsFieldsWithFormulasAndGhostCells) {
  const std::int64_t width = 1;
  const weftfft_named_array mask{.name = "m", .element = WEFTFFT_F64, .has_element = 1};
  const weftfft_parameter gain{"a", 0};
  const weftfft_transform_formulas formulas{.forward_store = "x = a * m * x",
                                            .output_arrays = &mask,
                                            .parameters = &gain,
                                            .output_array_count = 1,
                                            .parameter_count = 1};
  const weftfft_options options{.ghosts = &width, .formulas = &formulas};
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &kLine, &options, &plan));
  const Doubles m({1, 1, 0}), u({9, 1, 2, 3, 4, 9}), v({9, 1, 1, 1, 1, 9}), x(std::vector<double>(6)),
      y(std::vector<double>(6));
  ok(weftfft_plan_set(plan, "a", 2));
  ok(weftfft_plan_set_array(plan, "m", m));
  const std::array<weftfft_view, 2> inputs{u, v}, outputs{x, y};
  ok(weftfft_plan_forward_fields(plan, inputs.data(), outputs.data(), 2, nullptr));
  x.expect({20, 0, -4, 4, 0, 0});
  ok(weftfft_plan_inverse_fields(plan, outputs.data(), inputs.data(), 2, nullptr));
  v.expect({9, 2, 2, 2, 2, 9});
}

TEST(Solver, HasAdjointsFrequenciesAndPencils) {
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &kLine, nullptr, &plan));
  const Doubles x({1, 2, 3, 4}), y({0, 0, 1, 0, 0, 0});
  ok(weftfft_plan_forward_adjoint(plan, y, x, nullptr));
  x.expect({1, 0, -1, 0});
  ok(weftfft_plan_inverse_adjoint(plan, x, y, nullptr));
  y.expect({0, 0, 1, 0, 0, 0});
  std::vector<double> frequencies(3);
  ok(weftfft_plan_frequencies(plan, 0, 0.25, frequencies.data()));
  EXPECT_THAT(frequencies, ElementsAre(0, 1, 2));

  weftfft_redistribution move{.shape = {2, 4}, .axes = 2, .element = WEFTFFT_F64};
  const std::array grid{2, 1}, order{1, 0};
  ok(weftfft_pencil_box(std::data(move.shape), 2, grid.data(), rank(), 1, &move.source_box));
  ok(weftfft_pencil_box(std::data(move.shape), 2, grid.data(), rank(), 0, &move.target_box));
  move.target_order = order.data();
  OwnedRedistribute transpose;
  ok(weftfft_redistribute_create(device(), MPI_COMM_WORLD, &move, nullptr, &transpose));
  const double row = 10 * rank(), column = 2 * rank();
  const Doubles rows({row, row + 1, row + 2, row + 3});
  ok(weftfft_redistribute_run(transpose, rows, x, nullptr));
  x.expect({column, column + 10, column + 1, column + 11});
  ok(weftfft_redistribute_adjoint(transpose, x, y, nullptr));
  y.expect({row, row + 1, row + 2, row + 3});
}

TEST(Solver, TransformsValuesAtPoints) {
  const weftfft_nonuniform_transform transform{
      .modes = {3}, .tolerance = 1e-13, .axes = 1, .element = WEFTFFT_F64};
  Owned<weftfft_nufft, weftfft_nufft_destroy> nufft;
  ok(weftfft_nufft_create_local(device(), &transform, nullptr, &nufft));
  weftfft_nufft_info info;
  ok(weftfft_nufft_describe(nufft, &info));
  EXPECT_EQ(info.mode_bytes, 48);
  const Doubles x({std::numbers::pi / 2}), value({1, 0}), modes(std::vector<double>(6));
  const weftfft_view coordinates = x;
  ok(weftfft_nufft_set_points(nufft, &coordinates, nullptr));
  ok(weftfft_nufft_type1(nufft, value, modes, nullptr));
  modes.expect({0, -1, 1, 0, 0, 1});
  ok(weftfft_nufft_type2(nufft, modes, value, nullptr));
  ok(weftfft_nufft_synchronize(nufft, 60));
  value.expect({3, 0});
  ok(weftfft_nufft_close(nufft));
  EXPECT_EQ(weftfft_nufft_type2(nufft, modes, value, nullptr), WEFTFFT_USAGE_ERROR);

  Owned<weftfft_nufft, weftfft_nufft_destroy> refused;
  EXPECT_EQ(
      weftfft_nufft_create(device(), MPI_COMM_WORLD, rank() == 0 ? &transform : nullptr, nullptr, &refused),
      WEFTFFT_USAGE_ERROR);
}

}  // namespace
}  // namespace weft::c
