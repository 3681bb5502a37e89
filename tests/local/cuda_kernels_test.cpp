#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "device/cuda/compiler.hpp"
#include "graph/local_graph.hpp"
#include "local/codegen/kernel.hpp"

namespace weft {
namespace {

constexpr cuda::Target kH100{.sm = 90};

// The other tests run these kernels, but on a machine with no GPU only through OpenCL.
class CompileForCuda : public testing::Test {
 protected:
  void SetUp() override {
    try {
      cuda::compiler_name(kH100);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_F(CompileForCuda, PassesThatUnpackAndPack) {
  std::vector<KernelSource> kernels;
  for (const auto& [element, bits] : {std::pair(cf32, 16), {cf64, 48}}) {
    const Form form{{4, 8}, element};
    Pass pass =
        passes_along(checked({form.shape, {Kind::c2c}, element}), Direction::forward, {1}, form).front();
    pass.load = segmented(form.shape, {.axis = 1, .parts = 2, .wire = {bits, {0}}});
    pass.store = segmented(form.shape, {.axis = 1, .parts = 2, .wire = {bits, {1}}});
    const PassPlan plan = plan_pass(pass, {});
    kernels.push_back(codegen::generate(plan, plan.kernels.front()));
  }
  EXPECT_FALSE(cuda::compile(kernels, kH100).empty());
}

TEST_F(CompileForCuda, Filters) {
  const Formula formula{
      "if(f < a, sinc(f) + tanh(f) + log(f) + f^a, exp(f + i*f)) + abs(f0) + 1/(i + f) + max(f, min(1e30^64, "
      "1/0))",
      {{"a", 1}}};
  std::vector<KernelSource> kernels;
  for (const Element precision : {f32, f64}) {
    const FilterDesign design = design_of({{2}, {Kind::r2c}, precision, formula, {4}, Padding::reflect});
    const Graph graph =
        filter_graph(design, Placement::in_place, budget_of({.mode = Mode::fast}, 1_GiB, {1_GiB}, {}), {});
    for (const PassStep& step : graph.resources.passes)
      kernels.push_back(codegen::generate(step.plan, step.plan.kernels.front()));
  }
  ASSERT_EQ(kernels.size(), 4);
  EXPECT_FALSE(cuda::compile(kernels, kH100).empty());
}

}  // namespace
}  // namespace weft
