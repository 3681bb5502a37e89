#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "core/box.hpp"
#include "core/element.hpp"
#include "device/cuda/compiler.hpp"
#include "device/nvidia.hpp"
#include "graph/local_graph.hpp"
#include "graph/space.hpp"
#include "local/codegen/kernel.hpp"
#include "local/codegen/pointwise_kernel.hpp"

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

std::vector<PassStep> passes_of(const Transform& transform, const Limits& limits) {
  return transform_graph(transform, {.placement = Placement::in_place}, limits, 80_GiB).resources.passes;
}

TEST_F(CompileForCuda, CacheHints) {
  constexpr cuda::Target kA100{.sm = 80};
  std::vector<KernelSource> kernels;
  for (const Element element : {f32, f64, cf32, cf64}) {
    PassPlan pass =
        passes_of({{8, 64}, {is_complex(element) ? Kind::c2c : Kind::dct4, Kind::none}, element}, {})
            .front()
            .plan;
    for (const bool is_wide : {true, false}) {
      pass.kernels.front().hints = {
          .lines_ahead = 16, .loads_widely = is_wide, .loads_once = !is_wide, .stores_past = true};
      kernels.push_back(codegen::generate(pass, pass.kernels.front()));
      for (const char* hint : {"PREFETCH", is_wide ? "LOAD_WIDELY" : "LOAD_ONCE", "STORE_PAST"})
        EXPECT_NE(kernels.back().text.find(hint), std::string::npos) << hint;
    }
  }
  EXPECT_FALSE(cuda::compile(kernels, kA100).empty());
}

// Two axes of which one takes a cluster, and the two levels of a split.
TEST_F(CompileForCuda, FusedPasses) {
  const Limits limits = with_nvidia_rules({.shared_bytes = 227_KiB, .shared_bytes_per_unit = 228_KiB},
                                          Backend::cuda, 90, 50_MiB);
  std::vector<KernelSource> kernels;
  for (const Transform& transform : {Transform{{64, 1536, 1536}, {Kind::none, Kind::c2c, Kind::r2c}},
                                     Transform{{1024, 65536}, {Kind::none, Kind::c2c}}}) {
    const std::vector<PassStep> passes = passes_of(transform, limits);
    ASSERT_TRUE(passes.at(1).fusion.has_value());
    kernels.push_back(codegen::generate(passes[0].plan, passes[1].plan, passes[1].fusion.value_or(Fusion{})));
  }
  EXPECT_NE(kernels.front().text.find("IN_BLOCK"), std::string::npos);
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

TEST_F(CompileForCuda, MapsAndReductions) {
  const Transform transform = checked({{64, 64, 64}, {Kind::r2c}});
  const Domain domain = spectrum_domain(transform, whole(output_shape(transform)));
  const std::vector<FormulaArray> arrays{{"u", cf32, {1, 0, 0}}, {"w", f64}};
  std::vector<KernelSource> kernels;
  for (const auto& [purpose, text] : {std::pair(Purpose::map, "w = re(k0 * u[1,0,0] + f * i2)"),
                                      {Purpose::totals, "sum(abs(u)); min(w); max(k)"},
                                      {Purpose::shells, "sum(w)"}}) {
    const Statements statements = parse_statements(text, purpose, domain, arrays, {}, f64);
    kernels.push_back(
        codegen::generate(plan_pointwise(statements, domain, purpose == Purpose::shells ? 32 : 0, {})));
  }
  const LocalOptions options{
      .ghosts = {1, 1, 1},
      .formulas = {.forward_load = "x = x * w", .inverse_load = "x = i * k0 * x", .input_arrays = {"w"}}};
  for (const PassStep& step : transform_graph(transform, options, {}, 1_GiB).resources.passes) {
    if (step.placed.pass.on_load) kernels.push_back(codegen::generate(step.plan, step.plan.kernels.front()));
  }
  EXPECT_FALSE(cuda::compile(kernels, kH100).empty());
}

}  // namespace
}  // namespace weft
