#include <fmt/format.h>
#include <gmock/gmock.h>

#include <clocale>
#include <fstream>
#include <locale>

#include "core/hex_float.hpp"
#include "core/host_memory.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "graph/local_graph.hpp"
#include "local/codegen/kernel.hpp"
#include "tests/device/scratch.hpp"
#include "tests/dist/filter_trial.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"
#include "tomo/gridding.hpp"
#include "transpose/tuning_file.hpp"
#if WEFTFFT_WITH_CUDA
#include "device/cuda/compiler.hpp"
#endif

namespace weft {
namespace {

/// For a scope, C and C++ write 1234.5 as 1 234,5.
class FrenchLocale {
 public:
  FrenchLocale() {
    static const ScratchFolder folder;
    static const int status = std::system(
        fmt::format("localedef -i fr_FR -f ISO-8859-1 {}", shell_quoted((folder.path() / "fr").string()))
            .c_str());
    if (status != 0) throw std::runtime_error("localedef failed. Install the package locales.");
    const ScratchVariable path("LOCPATH", folder.path().c_str());
    if (std::setlocale(LC_ALL, "fr") == nullptr) throw std::runtime_error("The locale cannot be loaded.");
    // A locale with no name leaves C's as it is.
    std::locale::global(std::locale(std::locale::classic(), new Punctuation));
  }
  FrenchLocale(const FrenchLocale&) = delete;
  FrenchLocale& operator=(const FrenchLocale&) = delete;
  ~FrenchLocale() {
    EXPECT_STREQ(std::localeconv()->decimal_point, ",") << "The program's locale was changed.";
    std::locale::global(std::locale::classic());
  }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };
};

std::vector<KernelSource> sample_kernels() {
  std::vector<KernelSource> kernels;
  for (const Element precision : {f32, f64}) {
    const Formula formula{"1.5e-1 + exp(-1234.5 * a * f^2)", {{"a", 0.25}}};
    const Graph graph = filter_graph(design_of({{10}, {Kind::c2c}, precision, formula}), Placement::in_place,
                                     budget_of({.mode = Mode::fast}, 1_GiB, {1_GiB}, {}), {});
    const PassPlan& plan = graph.resources.passes.front().plan;
    kernels.push_back(codegen::generate(plan, plan.kernels.front()));
  }
  return kernels;
}

std::string sample_texts() {
  std::string texts;
  for (const KernelSource& kernel : sample_kernels()) texts += kernel.name + kernel.text;
  for (const auto& [name, meaning] : tomo::weight_macros()) texts += meaning;
  return texts;
}

TEST(Locale, ChangesNoText) {
  const std::string plain = sample_texts();
  const FrenchLocale french;
  EXPECT_EQ(sample_texts(), plain);
  EXPECT_EQ(hex_float(-3), "-0x1.8p+1");
  EXPECT_EQ(hex_float(0.1F), "0x1.99999ap-4");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(parse_bytes("1.5KiB"), 1536);
}

TEST(Locale, ChangesNothingThatIsRead) {
  const ScratchVariable slurm("SLURM_MEM_PER_NODE", nullptr);
  const ScratchFolder folder;
  std::filesystem::create_directory(folder.path() / "proc");
  std::ofstream(folder.path() / "proc/meminfo") << "MemTotal:  4096 kB\nMemAvailable:  1024 kB\n";
  remember_tuning(folder.path(), "1024x1024", {Transport::mpi, "1024x1 (0,-) (1,-)"});
  const FrenchLocale french;
  EXPECT_EQ(host_memory(folder.path()).limit, 4_MiB);
  EXPECT_EQ(host_memory(folder.path()).available, 1_MiB);
  EXPECT_EQ(recall_tuning(folder.path(), "1024x1024").value().decomposition, "1024x1 (0,-) (1,-)");
}

// The kernels' texts are those of any locale, so no cache may answer for the compiler.
TEST(Locale, KernelsThatAreCompiledUnderItAreRight) {
  const ScratchFolder cache;
  const ScratchVariable ours("WEFTFFT_CACHE_DIR", "");
  const ScratchVariable pocl("POCL_CACHE_DIR", cache.path().c_str());
  const ScratchVariable nvidia("CUDA_CACHE_DISABLE", "1");
  const FrenchLocale french;
  expect_right({{15}, {Kind::dct2}, f64, Norm::ortho});
  const FilterCase trial = with_sample({{10}, {Kind::c2c}, cf32}, Sample::complex_formula);
  Filter filter(test_device(), trial.filtering);
  expect_right(filter, test_device(), trial, Placement::out_of_place);
}

#if WEFTFFT_WITH_CUDA
TEST(Locale, NvrtcGivesTheSameCode) {
  constexpr cuda::Target kH100{.sm = 90};
  try {
    cuda::compiler_name(kH100);
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
  std::vector<KernelSource> kernels = sample_kernels();
  kernels.push_back({"decimal", "KERNEL(1, 1) decimal(BUFFER(x)) { *AT(double, x) *= 1.25f + 0.375; }"});
  Binary compiled;
  {
    const FrenchLocale french;
    compiled = cuda::compile(kernels, kH100);
  }
  EXPECT_TRUE(compiled == cuda::compile(kernels, kH100));
}
#endif

}  // namespace
}  // namespace weft
