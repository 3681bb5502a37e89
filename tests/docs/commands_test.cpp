// Runs the shell blocks of each page from top to bottom, in a folder with small files of the names that they
// use.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <tiffio.h>

#include <cstdlib>
#include <regex>

#include "tests/cli/sample_scan.hpp"
#include "tests/docs/pages.hpp"

namespace weft::manual {
namespace {

using Rules = std::vector<std::pair<std::string, std::string>>;

/// The commands that another test runs on inputs of its own, and that test.
const Rules kRunElsewhere{
    {R"(^(scripts/(demo|test|lint|build --target)|\.ci/run|source scripts/|.*dist_plan_test))", ".ci/run"},
    {"^cmake -B", "tests/install/subproject_test"},
    {R"(^(\w+=\w+ )?sbatch )", "tests/slurm/jobs_test"},
    {R"(^(sudo apt|python3 -m venv|pip install|.* program\.py|python bench/python_overhead))",
     "scripts/test-python"},
    {"^(rattler-build|micromamba)", "scripts/test-conda"}};

/// The commands that no test runs, and what they need.
const Rules kNotRun{
    {"rivals|against-cufft|vortex-speed|fetch-vkfft|chart.py|jax_speed|^compute-sanitizer", "an NVIDIA GPU"},
    {"spack", "Spack"}};

/// What makes a command quick on a CPU. A dry run keeps its sizes.
const Rules kSmaller{{R"( +#.*)", ""},
                     {R"(^(?!.*weftfft plan)(.*--modes) \S+)", "$1 8x8x8"},
                     {R"(^(?!.*weftfft plan)(.*(--shape|-speed|f32)) \d+x[\dx]+)", "$1 16x16x16"},
                     {R"((weftfft-scan \S+) \S+)", "$1 48x16x32"},
                     {"--height 512", "--height 8"},
                     {"plain.bin 8GiB", "plain.bin 1MiB"},
                     {R"(reconstruction-speed .*)", "reconstruction-speed 128 150 3"},
                     {R"(laminography-speed \d+)", "laminography-speed 48"},
                     {R"(-speed 512$)", "-speed 8"},
                     {"--method tv", "--method tv --iterations 3"},
                     {"taylor-green .*", "taylor-green 16 0.1"},
                     {R"( --sample \d+)", ""},
                     {R"(^weftfft-verify(?!.*(--shape|jsonl)).*)", "$& --max-size 256KiB --sample 1"}};

std::optional<std::string> rule_for(const Rules& rules, const std::string& command) {
  for (const auto& [pattern, answer] : rules) {
    if (std::regex_search(command, std::regex(pattern))) return answer;
  }
  return {};
}

/// The counts of a Gaussian rod beside the axis, over half a turn.
std::vector<double> rod_counts(const Shape& shape, double center) {
  std::vector<double> counts;
  const double radius = static_cast<double>(shape[2]) / 12;
  for (Index i = 0; i < shape[0] * shape[1] * shape[2]; ++i) {
    const Index projection = i / shape[1] / shape[2];
    const double angle = std::numbers::pi * static_cast<double>(projection) / static_cast<double>(shape[0]);
    const double distance = (static_cast<double>(i % shape[2]) - center) / radius - std::cos(angle - 1);
    counts.push_back(std::round(100 + 20'000 * std::exp(-std::exp(-distance * distance))));
  }
  return counts;
}

std::vector<double> half_turn(Index count) {
  std::vector<double> degrees = counting(count);
  for (double& angle : degrees) angle *= 180 / static_cast<double>(count);
  return degrees;
}

void write_data_exchange(const fs::path& path, const Shape& shape, double center) {
  SampleFile file(path);
  const Shape frame{1, shape[1], shape[2]};
  file.add("/exchange/data", H5T_STD_U16LE, shape, rod_counts(shape, center));
  file.add("/exchange/data_white", H5T_STD_U16LE, frame, std::vector<double>(shape[1] * shape[2], 20'100));
  file.add("/exchange/data_dark", H5T_STD_U16LE, frame, std::vector<double>(shape[1] * shape[2], 100));
  file.add_series("/exchange/theta", half_turn(shape[0]));
}

void write_frame(const fs::path& path, std::span<const double> counts, std::uint32_t columns) {
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), "w"), TIFFClose);
  ASSERT_TRUE(file);
  std::vector<std::uint16_t> stored(counts.begin(), counts.end());
  TIFFSetField(file.get(), TIFFTAG_IMAGEWIDTH, columns);
  TIFFSetField(file.get(), TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(counts.size() / columns));
  TIFFSetField(file.get(), TIFFTAG_BITSPERSAMPLE, 16);
  TIFFSetField(file.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  ASSERT_GT(TIFFWriteEncodedStrip(file.get(), 0, stored.data(), 2 * std::ssize(stored)), 0);
}

/// The scans of docs/scan-files.md, in HDF5 with a layout of their own and in TIFF.
void write_raw_scans(const fs::path& folder) {
  const Shape shape{48, 16, 32};
  constexpr Index kPixels = Index{16} * 32;
  const std::vector<double> counts = rod_counts(shape, 15.5), flat(kPixels, 20'100), dark(kPixels, 100);
  SampleFile raw(folder / "raw.h5");
  raw.add("/frames", H5T_STD_U16LE, shape, counts);
  raw.add("/dark", H5T_STD_U16LE, {16, 32}, dark);
  raw.add_series("/motors/phi", half_turn(shape[0]));
  SampleFile(folder / "before.h5").add("/frames", H5T_STD_U16LE, {1, 16, 32}, flat);
  fs::create_directory(folder / "raw");
  for (Index i = 0; i < shape[0]; ++i)
    write_frame(folder / fmt::format("raw/proj_{}.tif", i), std::span(counts).subspan(i * kPixels, kPixels),
                32);
  write_frame(folder / "raw/flat_0.tif", flat, 32);
  write_frame(folder / "raw/dark.tif", dark, 32);
}

void write_inputs(const fs::path& folder) {
  write_data_exchange(folder / "scan.h5", {16, 16, 16}, 7.5);
  write_data_exchange(folder / "tooth.h5", {181, 2, 640}, 295);
  SampleFile(folder / "volume.h5").add("/data", {16, 16, 16});
  for (const char* name : {"scan.nx", "few-angles.nx"}) SampleScan{.height = 8}.write(folder / name);
  write_raw_scans(folder);
  fs::create_directory_symlink(WEFTFFT_BUILD, folder / "build");
  for (const char* name : {"wave.c", "poisson.f90"}) fs::copy(kRoot / "examples" / name, folder);
}

class Commands : public testing::TestWithParam<fs::path> {};

TEST_P(Commands, Succeed) {
  std::string script = "HOME=$PWD PATH=$PWD/build/bin:$PATH\n";
  // This page takes the installed library for granted.
  if (GetParam().stem() == "fortran") {
    if (!fs::exists(WEFTFFT_BUILD "/fortran")) GTEST_SKIP() << "The build has no Fortran module.";
    script += "cmake --install build --prefix ~/weftfft\nexport PKG_CONFIG_PATH=~/weftfft/lib/pkgconfig\n";
  }
  for (std::string command : commands_of(GetParam())) {
    if (const auto test = rule_for(kRunElsewhere, command)) {
      EXPECT_TRUE(fs::exists(kRoot / *test)) << *test;
      continue;
    }
    if (rule_for(kNotRun, command)) continue;
    for (const auto& [pattern, smaller] : kSmaller)
      command = std::regex_replace(command, std::regex(pattern), smaller);
    script += command + '\n';
  }
  const ScratchFolder folder;
  write_inputs(folder.path());
  write_text(folder.path() / "page.sh", script);
  const std::string run =
      fmt::format("cd '{}' && bash -ex page.sh </dev/null >page.log 2>&1", folder.path().string());
  EXPECT_EQ(std::system(run.c_str()), 0) << content_of(folder.path() / "page.log");
}

std::vector<fs::path> pages_with_commands() {
  std::vector<fs::path> some = pages();
  std::erase_if(some, [](const fs::path& page) {
    return std::ranges::all_of(commands_of(page), [](const std::string& command) {
      return rule_for(kRunElsewhere, command) || rule_for(kNotRun, command);
    });
  });
  return some;
}

INSTANTIATE_TEST_SUITE_P(Manual, Commands, testing::ValuesIn(pages_with_commands()), [](const auto& page) {
  return std::regex_replace(page.param.stem().string(), std::regex("-"), "_");
});

TEST(Manual, CommandsThatNeedAGpuOrSpack) {
  std::string left;
  for (const fs::path& page : pages()) {
    for (const std::string& command : commands_of(page)) {
      if (const auto need = rule_for(kNotRun, command))
        left += fmt::format("\n  Needs {}: {}", *need, command);
    }
  }
  GTEST_SKIP() << "These commands of the manual are not run." << left;
}

}  // namespace
}  // namespace weft::manual
