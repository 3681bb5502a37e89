#include <weftfft/filtering.hpp>

#include "tests/c/handles.hpp"

namespace weft::c {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<double>;

TEST(Device, IsDescribed) {
  weftfft_device_info info;
  ok(weftfft_device_describe(device(), &info));
  Owned<weftfft_device, weftfft_device_destroy> again;
  ok(weftfft_device_create(info.backend, info.index, &again));
  ok(weftfft_device_describe(again, &info));
  const Device same(static_cast<Backend>(info.backend - 1), info.index);
  EXPECT_EQ(info.name, same.info().name);
  EXPECT_EQ(info.memory, same.info().memory);
  EXPECT_GT(info.free_memory, 0);
  EXPECT_STREQ(weftfft_version(), version());
}

TEST(Array, IsCopiedInParts) {
  Owned<weftfft_array, weftfft_array_destroy> array;
  ok(weftfft_array_create(device(), 32, &array));
  Values values{1, 2, 3, 4};
  ok(weftfft_array_upload(array, 0, values.data(), 32, nullptr));
  ok(weftfft_array_upload(array, 16, values.data(), 8, nullptr));
  ok(weftfft_array_download(array, 8, values.data(), 24, nullptr));
  EXPECT_THAT(values, ElementsAre(2, 1, 4, 4));
}

constexpr weftfft_transform kRealLine{
    .shape = {4}, .kinds = {WEFTFFT_R2C}, .axes = 1, .element = WEFTFFT_F64, .norm = WEFTFFT_NORM_ORTHO};

TEST(LocalPlan, WorksInPlace) {
  const weftfft_options options{.placement = WEFTFFT_IN_PLACE, .tune = 1};
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &kRealLine, &options, &plan));
  weftfft_plan_info info;
  ok(weftfft_plan_describe(plan, &info));
  EXPECT_EQ(info.input_bytes, 32);
  EXPECT_EQ(info.capacity_bytes, 48);
  EXPECT_EQ(info.output_element, WEFTFFT_CF64);
  EXPECT_EQ(info.output_box.shape[0], 3);
  EXPECT_EQ(info.mode, WEFTFFT_MODE_FAST);
  EXPECT_GE(info.summary.device_bytes, 48);
  EXPECT_THAT(info.summary.report, HasSubstr("r2c f64"));
  EXPECT_THAT(info.summary.report, HasSubstr("tiling: "));

  const Doubles data({1, 2, 3, 4, 0, 0});
  ok(weftfft_plan_forward(plan, data, data, nullptr));
  data.expect({5, 0, -1, 1, -1, 0});
  ok(weftfft_plan_inverse(plan, data, data, nullptr));
  ok(weftfft_plan_synchronize(plan, 60));
  data.expect({1, 2, 3, 4});
}

TEST(LocalPlan, DoesNotPadRealRows) {
  const weftfft_transform rows{
      .shape = {2, 2}, .kinds = {WEFTFFT_BATCH, WEFTFFT_R2C}, .axes = 2, .element = WEFTFFT_F64};
  const weftfft_options options{.placement = WEFTFFT_IN_PLACE};
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &rows, &options, &plan));
  const Doubles data({1, 2, 3, 5, 0, 0, 0, 0});
  ok(weftfft_plan_forward(plan, data, data, nullptr));
  data.expect({3, 0, -1, 0, 8, 0, -2, 0});
}

TEST(LocalPlan, TakesPartsOfOneArray) {
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &kRealLine, nullptr, &plan));
  const Doubles data({9, 9, 1, 2, 3, 4, 9, 9, 9, 9, 9, 9});
  const weftfft_view whole = data;
  ok(weftfft_plan_forward(plan, {whole.data, 32, 2}, {whole.data, 48, 3}, nullptr));
  data.expect({9, 9, 1, 2, 3, 4, 5, 0, -1, 1, -1, 0});
}

TEST(LocalPlan, StreamsHostArrays) {
  const weftfft_options options{.residence = WEFTFFT_ON_HOST};
  OwnedPlan plan;
  ok(weftfft_plan_create_local(device(), &kRealLine, &options, &plan));
  Values input{1, 2, 3, 4};
  Values output(6);
  ok(weftfft_plan_forward(plan, {input.data(), 32, 0}, {output.data(), 48, 0}, nullptr));
  EXPECT_THAT(output, testing::Pointwise(testing::DoubleNear(1e-12), {5., 0., -1., 1., -1., 0.}));
}

TEST(Plan, TakesOwnBoxesAndAFortranCommunicator) {
  const weftfft_transform transform{
      .shape = {2, 2}, .kinds = {WEFTFFT_DCT1}, .axes = 2, .element = WEFTFFT_F64};
  const weftfft_box row{{1 - rank(), 0}, {1, 2}};
  const weftfft_options options{
      .input_box = &row, .transport = WEFTFFT_TRANSPORT_MPI, .output_like_input = 1};
  OwnedPlan plan;
  ok(weftfft_plan_create_f(device(), MPI_Comm_c2f(MPI_COMM_WORLD), &transform, &options, &plan));
  weftfft_plan_info info;
  ok(weftfft_plan_describe(plan, &info));
  EXPECT_EQ(info.output_box.start[0], 1 - rank());
  EXPECT_EQ(info.transport, WEFTFFT_TRANSPORT_MPI);
  EXPECT_THAT(info.grid, ElementsAre(2, 1));

  const Doubles input(rank() == 1 ? Values{1, 2} : Values{3, 5});
  const Doubles output({0, 0});
  ok(weftfft_plan_forward(plan, input, output, nullptr));
  output.expect(rank() == 1 ? Values{11, -3} : Values{-5, 1});
}

TEST(Filter, TakesAFormulaWhoseParametersChange) {
  const weftfft_parameter gain{"gain", 2};
  const weftfft_filtering filtering{.shape = {2, 3},
                                    .padded_shape = {0, 8},
                                    .formula = "gain",
                                    .parameters = &gain,
                                    .parameter_count = 1,
                                    .kinds = {WEFTFFT_R2C},
                                    .axes = 2,
                                    .element = WEFTFFT_F64};
  OwnedFilter filter;
  ok(weftfft_filter_create_f(device(), MPI_Comm_c2f(MPI_COMM_WORLD), &filtering, nullptr, &filter));
  weftfft_filter_info info;
  ok(weftfft_filter_describe(filter, &info));
  ASSERT_EQ(info.bytes, 24);
  EXPECT_THAT(info.summary.report, HasSubstr("2x8"));

  const Doubles input({1, 2, 3.0 + rank()});
  const Doubles output({0, 0, 0});
  ok(weftfft_filter_apply(filter, input, output, nullptr));
  output.expect({2, 4, 6.0 + 2 * rank()});
  ok(weftfft_filter_set(filter, "gain", -1));
  ok(weftfft_filter_apply(filter, input, output, nullptr));
  ok(weftfft_filter_synchronize(filter, WEFTFFT_FOREVER));
  output.expect({-1, -2, -3.0 - rank()});
  ok(weftfft_filter_close(filter));
  EXPECT_EQ(weftfft_filter_apply(filter, input, output, nullptr), WEFTFFT_USAGE_ERROR);
}

TEST(Filter, ShiftsByAComplexArrayAndHasAnAdjoint) {
  const std::int64_t start = 1;
  const weftfft_filtering filtering{.shape = {3},
                                    .padded_shape = {4},
                                    .data_start = &start,
                                    .multiplier = WEFTFFT_MULTIPLIER_COMPLEX_ARRAY,
                                    .kinds = {WEFTFFT_R2C},
                                    .axes = 1,
                                    .element = WEFTFFT_F64,
                                    .padding = WEFTFFT_PAD_EDGE};
  OwnedFilter filter;
  ok(weftfft_filter_create_local(device(), &filtering, nullptr, &filter));
  const Doubles delay({1, 0, 0, -1, -1, 0});
  ok(weftfft_filter_set_multiplier(filter, delay));
  const Doubles input({1, 2, 4});
  const Doubles output({0, 0, 0});
  ok(weftfft_filter_apply(filter, input, output, nullptr));
  output.expect({1, 1, 2});
  ok(weftfft_filter_adjoint(filter, input, output, nullptr));
  output.expect({3, 4, 0});
}

TEST(Filter, StreamsHostArraysThroughASharedWorkspace) {
  const weftfft_filtering filtering{
      .shape = {2, 3}, .formula = "2", .kinds = {WEFTFFT_R2C}, .axes = 2, .element = WEFTFFT_F64};
  weftfft_workspace* workspace = nullptr;
  ok(weftfft_workspace_create(device(), 4096, &workspace));
  const weftfft_options options{
      .placement = WEFTFFT_IN_PLACE, .residence = WEFTFFT_ON_HOST, .workspace = workspace};
  OwnedFilter filter;
  ok(weftfft_filter_create_local(device(), &filtering, &options, &filter));
  weftfft_workspace_destroy(workspace);
  weftfft_filter_info info;
  ok(weftfft_filter_describe(filter, &info));
  EXPECT_EQ(info.mode, WEFTFFT_MODE_STREAMED);
  std::vector<double> data{1, 2, 3, 4, 5, 6};
  const weftfft_view view{data.data(), info.bytes};
  ok(weftfft_filter_apply(filter, view, view, nullptr));
  EXPECT_THAT(data, testing::Pointwise(testing::DoubleNear(1e-14), {2, 4, 6, 8, 10, 12}));

  ok(weftfft_workspace_create(device(), 8, &workspace));
  const weftfft_options too_small{.workspace = workspace};
  OwnedFilter refused;
  EXPECT_EQ(weftfft_filter_create_local(device(), &filtering, &too_small, &refused), WEFTFFT_MEMORY_ERROR);
  weftfft_workspace_destroy(workspace);
}

TEST(Plan, KeepsAnAxisWhole) {
  const weftfft_transform field{.shape = {2, 2, 2}, .kinds = {WEFTFFT_BATCH}, .axes = 3};
  const weftfft_options options{.whole_axes = 1 << 0 | 1 << 1};
  OwnedPlan plan;
  ok(weftfft_plan_create(device(), MPI_COMM_WORLD, &field, &options, &plan));
  weftfft_plan_info info;
  ok(weftfft_plan_describe(plan, &info));
  EXPECT_THAT(std::span(info.input_box.shape).first(3), testing::ElementsAre(2, 2, 1));
}

TEST(Plan, KeepsSomeModesUnderATolerance) {
  const std::array<std::int64_t, 2> modes{2, 4};
  const weftfft_transform transform{
      .shape = {2, 8}, .kinds = {WEFTFFT_DCT2}, .axes = 2, .element = WEFTFFT_F64, .modes = modes.data()};
  const weftfft_options options{.tolerance = 1e-3};
  OwnedPlan plan;
  ok(weftfft_plan_create(device(), MPI_COMM_WORLD, &transform, &options, &plan));
  weftfft_plan_info info;
  ok(weftfft_plan_describe(plan, &info));
  EXPECT_THAT(info.summary.report, HasSubstr("16-bit mantissas"));

  const Doubles input(Values(8, 1));
  const Doubles output(Values(4, 7));
  ok(weftfft_plan_forward(plan, input, output, nullptr));
  output.expect({rank() == 0 ? 64.0 : 0, 0, 0, 0});
  OwnedPlan local;
  EXPECT_EQ(weftfft_plan_create_local(device(), &transform, &options, &local), WEFTFFT_USAGE_ERROR);
}

TEST(NextFastLength, IsThatOfCpp) {
  std::int64_t length = 0;
  ok(weftfft_next_fast_length(1021, WEFTFFT_DST1, &length));
  EXPECT_EQ(length, next_fast_length(1021, Kind::dst1));
}

TEST(Redistribute, TurnsRowsIntoColumns) {
  const weftfft_redistribution rows_to_columns{.shape = {2, 2},
                                               .source_box = {{rank(), 0}, {1, 2}},
                                               .target_box = {{0, rank()}, {2, 1}},
                                               .axes = 2,
                                               .element = WEFTFFT_F64};
  OwnedRedistribute move;
  ok(weftfft_redistribute_create_f(device(), MPI_Comm_c2f(MPI_COMM_WORLD), &rows_to_columns, nullptr, &move));
  weftfft_redistribute_info info;
  ok(weftfft_redistribute_describe(move, &info));
  EXPECT_EQ(info.mode, WEFTFFT_MODE_FAST);

  const Doubles row(rank() == 0 ? Values{1, 2} : Values{3, 4});
  const Doubles column({0, 0});
  ok(weftfft_redistribute_run(move, row, column, nullptr));
  ok(weftfft_redistribute_synchronize(move, WEFTFFT_FOREVER));
  column.expect(rank() == 0 ? Values{1, 3} : Values{2, 4});
  ok(weftfft_redistribute_close(move));
  EXPECT_EQ(weftfft_redistribute_run(move, row, column, nullptr), WEFTFFT_USAGE_ERROR);
}

}  // namespace
}  // namespace weft::c
