#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/local_graph.hpp"
#include "local/codegen/butterfly.hpp"
#include "local/codegen/kernel.hpp"
#include "local/tables/unit_root.hpp"

namespace weft::codegen {
namespace {

using testing::HasSubstr;
using testing::Not;

class Recording : public testing::Test {
 protected:
  Code code_{f32, 1000};
};

TEST_F(Recording, ProductsWithZeroOneAndIFoldAway) {
  const Complex z{Real::define(code_, "a"), Real::define(code_, "b")};
  const std::string before = code_.text();
  const Complex turned = z * constant({0, -1}) * constant(1) + z * constant(0);
  EXPECT_EQ(code_.text(), before);
  EXPECT_EQ(turned.re.text(code_), z.im.text(code_));
  EXPECT_EQ(turned.im.text(code_), (-z.re).text(code_));
}

TEST_F(Recording, ConstantsAreExactHexFloats) { EXPECT_EQ(Real(0.1L).text(code_), "0x1.99999ap-4f"); }

TEST_F(Recording, RangesSettleDivisionsAndComparisons) {
  const Int t = Int::define(code_, "t", {0, 15});
  EXPECT_EQ(((t + 48) / 16).known(), 3);
  EXPECT_EQ(((t + 48) % 16).text(), t.text());
  EXPECT_EQ(((t * 4 + 3) % 2).known(), 1);
  EXPECT_EQ(((63 - t) / 16).known(), 3);
  EXPECT_EQ((t < 16).known(), true);
  EXPECT_EQ((t < 15).known(), std::nullopt);
  EXPECT_EQ(equal(t + 1, 0).known(), false);
}

TEST_F(Recording, SumsAreWideAsSoonAsTheyMayNeedIt) {
  const Int t = Int::define(code_, "t", {0, 100});
  EXPECT_THAT((t * 9 + 100).text() + code_.text(), Not(HasSubstr("i64")));
  EXPECT_THAT((t * 9 + 101).text(), HasSubstr("(i64)"));
}

// On constants a butterfly folds to its result.
TEST(Butterfly, EveryRadixIsADft) {
  for (Index n = 1; n <= kLargestRadix; ++n) {
    Points x;
    for (Index j = 0; j < n; ++j) x.push_back(constant(Exact(std::sin(j + 1.0), std::cos(3.0 * j))));
    const Points y = butterfly(x);
    for (Index k = 0; k < n; ++k) {
      Exact sum;
      for (Index j = 0; j < n; ++j) sum += Exact(std::sin(j + 1.0), std::cos(3.0 * j)) * unit_root(j * k, n);
      EXPECT_LT(std::abs(sum - Exact(y[k].re.known().value_or(1e9), y[k].im.known().value_or(1e9))), 1e-14)
          << n << " " << k;
    }
  }
}

std::string last_forward_kernel(const Shape& shape) {
  const Graph graph = transform_graph({shape}, {}, {}, 1024_GiB);
  const PassPlan& pass =
      graph.resources.passes[std::get<Launch>(graph.calls[0].tasks.back().action).pass].plan;
  return generate(pass, pass.kernels.front()).text;
}

TEST(Kernel, IndicesAreWideOnlyPastTwoToThe31) {
  EXPECT_THAT(last_forward_kernel({1024, 1024, 1024}), Not(HasSubstr("(i64)")));
  EXPECT_THAT(last_forward_kernel({1024, 1024, 2049}), HasSubstr("(i64)"));
}

}  // namespace
}  // namespace weft::codegen
