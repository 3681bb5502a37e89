#include <cmath>
#include <functional>
#include <thread>

#include "tests/c/handles.hpp"

namespace weft::c {
namespace {

void expect_refusal(weftfft_status status, const std::string& words,
                    weftfft_status expected = WEFTFFT_USAGE_ERROR) {
  EXPECT_EQ(status, expected) << words;
  EXPECT_THAT(weftfft_last_error(), testing::HasSubstr(words));
}

constexpr weftfft_transform kSquare{
    .shape = {2, 2}, .kinds = {WEFTFFT_DCT1}, .axes = 2, .element = WEFTFFT_F64};

TEST(Errors, InOneRanksArgumentsReachAllAndLeaveNoHandle) {
  using Spoil = std::function<void(weftfft_transform&, weftfft_options&)>;
  const std::vector<std::pair<std::string, Spoil>> cases{
      {"'axes' is 9", [](auto& transform, auto&) { transform.axes = 9; }},
      {"'axes' is 0", [](auto& transform, auto&) { transform.axes = 0; }},
      {"12 is no weftfft_kind", [](auto& transform, auto&) { transform.kinds[0] = 12; }},
      {"Axis 2 has a kind, and axis 1 has none",
       [](auto& transform, auto&) { transform.kinds[2] = WEFTFFT_C2C; }},
      {"-1 is no weftfft_element", [](auto& transform, auto&) { transform.element = -1; }},
      {"4 is no weftfft_norm", [](auto& transform, auto&) { transform.norm = 4; }},
      {"reserved members of a weftfft_transform", [](auto& transform, auto&) { transform.reserved[6] = 1; }},
      {"reserved members of a weftfft_options", [](auto&, auto& options) { options.reserved[0] = 1; }},
      {"5 is no weftfft_transport", [](auto&, auto& options) { options.transport = 5; }},
      {"it must be positive", [](auto&, auto& options) { options.memory_budget = -1; }},
  };
  for (const auto& [words, spoil] : cases) {
    weftfft_transform transform = kSquare;
    weftfft_options options{};
    if (rank() == 1) spoil(transform, options);
    auto* plan = reinterpret_cast<weftfft_plan*>(&options);
    expect_refusal(weftfft_plan_create(device(), MPI_COMM_WORLD, &transform, &options, &plan), words);
    EXPECT_THAT(weftfft_last_error(), testing::StartsWith("On rank 1"));
    EXPECT_EQ(plan, nullptr);
  }
}

TEST(Errors, NameTheNullPointer) {
  const auto on_rank_0 = [](auto* pointer) { return rank() == 0 ? pointer : nullptr; };
  OwnedPlan plan;
  expect_refusal(weftfft_plan_create(on_rank_0(device()), MPI_COMM_WORLD, &kSquare, nullptr, &plan),
                 "the device is null");
  expect_refusal(weftfft_plan_create(device(), MPI_COMM_WORLD, on_rank_0(&kSquare), nullptr, &plan),
                 "the transform is null");
  expect_refusal(weftfft_plan_create(device(), MPI_COMM_WORLD, &kSquare, nullptr, on_rank_0(&plan)),
                 "the new handle is null");
  expect_refusal(weftfft_plan_forward(nullptr, {}, {}, nullptr), "the plan is null");
  expect_refusal(weftfft_plan_synchronize(nullptr, 1), "the plan is null");
  expect_refusal(weftfft_filter_set(nullptr, "a", 1), "the filter is null");
  expect_refusal(weftfft_redistribute_run(nullptr, {}, {}, nullptr), "the redistribute is null");
  expect_refusal(weftfft_device_describe(device(), nullptr), "the info is null");
  EXPECT_EQ(weftfft_array_view(nullptr).bytes, 0);
}

TEST(Errors, InOneRanksViewReachAllAndLeaveThePlanUsable) {
  OwnedPlan plan;
  ok(weftfft_plan_create(device(), MPI_COMM_WORLD, &kSquare, nullptr, &plan));
  const Doubles input({1, 1});
  const Doubles output({9, 9});
  const weftfft_view whole = input;
  for (const weftfft_view bad :
       {weftfft_view{whole.data, 15, 0}, weftfft_view{whole.data, -16, 0}, weftfft_view{nullptr, 16, 0}})
    expect_refusal(weftfft_plan_forward(plan, rank() == 1 ? bad : whole, output, nullptr), "On rank 1");
  expect_refusal(weftfft_plan_synchronize(plan, std::nan("")), "not a number");
  ok(weftfft_plan_forward(plan, input, output, nullptr));
  ok(weftfft_plan_close(plan));
  output.expect({rank() == 0 ? 4.0 : 0.0, 0});
  expect_refusal(weftfft_plan_forward(plan, input, output, nullptr), "has been closed");
}

TEST(Errors, NameAHostPointerThatIsGivenForDeviceMemory) {
  OwnedPlan plan;
  ok(weftfft_plan_create(device(), MPI_COMM_WORLD, &kSquare, nullptr, &plan));
  const Doubles output({9, 9});
  for (const double value : {0.0, 1.0}) {
    std::vector<double> host(2, value);
    expect_refusal(weftfft_plan_forward(plan, {host.data(), 16, 0}, output, nullptr), "host pointer");
  }
  output.expect({9, 9});
}

TEST(Errors, OfMemoryHaveTheirOwnStatus) {
  const weftfft_options options{.memory_budget = 8};
  OwnedPlan plan;
  expect_refusal(weftfft_plan_create(device(), MPI_COMM_WORLD, &kSquare, &options, &plan),
                 "the budget is 8 B", WEFTFFT_MEMORY_ERROR);
}

TEST(Errors, ComeFromCommunicatorsThatAreNone) {
  OwnedPlan plan;
  expect_refusal(weftfft_plan_create(device(), MPI_COMM_NULL, &kSquare, nullptr, &plan), "MPI_COMM_NULL");
  expect_refusal(weftfft_plan_create_f(device(), MPI_Comm_c2f(MPI_COMM_NULL), &kSquare, nullptr, &plan),
                 "MPI_COMM_NULL");
#ifdef OPEN_MPI
  expect_refusal(weftfft_plan_create_f(device(), 54321, &kSquare, nullptr, &plan),
                 "54321 is the Fortran handle of no");
#endif
}

TEST(Errors, ComeFromOptionsThatDoNotApply) {
  const weftfft_options with_grid{.grid = {2, 1}};
  OwnedPlan plan;
  expect_refusal(weftfft_plan_create_local(device(), &kSquare, &with_grid, &plan), "'grid' does not apply");
  const weftfft_redistribution redistribution{.shape = {2}, .axes = 1};
  OwnedRedistribute move;
  expect_refusal(weftfft_redistribute_create(device(), MPI_COMM_WORLD, &redistribution, &with_grid, &move),
                 "'grid' does not apply");
  const weftfft_options like_input{.output_like_input = 1};
  const weftfft_filtering filtering{.shape = {2}, .formula = "1", .axes = 1};
  OwnedFilter filter;
  expect_refusal(weftfft_filter_create_local(device(), &filtering, &like_input, &filter),
                 "'output_like_input' does not apply");
}

TEST(Errors, ComeFromMultipliersThatMakeNoSense) {
  OwnedFilter filter;
  const auto create = [&](const weftfft_filtering& filtering) {
    return weftfft_filter_create_local(device(), &filtering, nullptr, &filter);
  };
  const weftfft_parameter twice[] = {{"a", 1}, {"a", 2}};
  expect_refusal(create({.shape = {2}, .axes = 1}), "the formula is null");
  expect_refusal(create({.shape = {2}, .formula = "a", .parameter_count = 1, .axes = 1}),
                 "the parameters is null");
  expect_refusal(create({.shape = {2}, .formula = "a", .parameters = twice, .parameter_count = 2, .axes = 1}),
                 "'a' is given twice");
  expect_refusal(
      create({.shape = {2}, .formula = "1", .multiplier = WEFTFFT_MULTIPLIER_REAL_ARRAY, .axes = 1}),
      "takes no formula");
}

TEST(Errors, ComeFromCopiesOutsideAnArray) {
  Owned<weftfft_array, weftfft_array_destroy> array;
  expect_refusal(weftfft_array_create(device(), 6, &array), "multiple of 4");
  ok(weftfft_array_create(device(), 8, &array));
  double value = 0;
  expect_refusal(weftfft_array_upload(array, 4, &value, 8, nullptr), "do not lie within");
  expect_refusal(weftfft_array_download(array, -4, &value, 8, nullptr), "The offset is -4");
  expect_refusal(weftfft_array_download(array, 0, nullptr, 8, nullptr), "the values is null");
}

TEST(Errors, AreKeptForEachThread) {
  expect_refusal(weftfft_plan_synchronize(nullptr, 1), "the plan is null");
  std::thread([] {
    EXPECT_STREQ(weftfft_last_error(), "");
    expect_refusal(weftfft_filter_synchronize(nullptr, 1), "the filter is null");
  }).join();
  EXPECT_THAT(weftfft_last_error(), testing::HasSubstr("the plan is null"));
}

}  // namespace
}  // namespace weft::c
