#include "cli/arguments.hpp"

#include "tests/support/expect_error.hpp"

namespace weft::cli {
namespace {

void expect_refusal(const std::vector<std::string>& arguments, const std::string& words) {
  expect_error<UsageError>(words, [&] { parse_arguments(arguments); });
}

// Every flag here is a promise to scripts that others have written.
TEST(Arguments, OfTransform) {
  const CommandLine line =
      parse_arguments({"transform", "a b.h5::/x",  "--kind",       "none,r2c",    "out.h5", "--inverse",
                       "--length",  "9",           "--norm=ortho", "--precision", "f64",    "--grid",
                       "2x3",       "--transport", "nccl",         "--backend",   "opencl", "--memory-budget",
                       "2GiB",      "--preview",   "p.png",        "--force",     "--json"});
  const auto& request = std::get<TransformRequest>(line.request);
  EXPECT_EQ(request.input, (Location{"a b.h5", "/x"}));
  EXPECT_EQ(request.output.result, (Location{"out.h5", ""}));
  EXPECT_EQ(request.transform.kinds, (std::vector{Kind::none, Kind::r2c}));
  EXPECT_EQ(request.transform.direction, Direction::inverse);
  EXPECT_EQ(request.transform.length, 9);
  EXPECT_EQ(request.transform.norm, Norm::ortho);
  EXPECT_EQ(request.transform.precision, f64);
  EXPECT_EQ(request.machine.grid, (Grid{2, 3}));
  EXPECT_EQ(request.machine.transport, Transport::nccl);
  EXPECT_EQ(request.machine.backend, Backend::opencl);
  EXPECT_EQ(request.machine.budgets.device, Size{2_GiB});
  EXPECT_EQ(request.output.preview, "p.png");
  EXPECT_FALSE(request.machine.tune);
  EXPECT_TRUE(request.output.force);
  EXPECT_TRUE(line.json);
}

TEST(Arguments, OfRepairsAndUnits) {
  const auto request = std::get<ReconstructRequest>(
      parse_arguments({"reconstruct", "a.nx", "out.h5", "--energy=20000eV", "--distance=50 mm",
                       "--pixel-size=2e3um", "--leave-out=7, 100-105", "--keep-zingers", "--no-extension"})
          .request);
  const tomo::Settings& settings = request.settings;
  EXPECT_DOUBLE_EQ(settings.energy.value(), 20);
  EXPECT_DOUBLE_EQ(settings.distance.value(), 0.05);
  EXPECT_DOUBLE_EQ(settings.pixel_size.value(), 0.002);
  EXPECT_THAT(settings.frames.left_out, testing::ElementsAre(Interval{7, 1}, Interval{100, 6}));
  EXPECT_EQ(std::pair(settings.frames.repairs.bad_pixels, settings.frames.repairs.zingers),
            std::pair(true, false));
  EXPECT_EQ(settings.extension, tomo::Extension::zero);
  for (const std::string doubtful : {"--energy=20000", "--distance=100", "--pixel-size=1"})
    expect_refusal({"reconstruct", "a.nx", "out.h5", doubtful}, "not plausible");
}

TEST(Arguments, OfReconstruct) {
  const CommandLine line = parse_arguments(
      {"reconstruct",   "a.nx::/e",         "out.h5",         "--slices=5-7",      "--center=3.5",
       "--paganin=250", "--energy=19",      "--distance=0.1", "--pixel-size=1e-6", "--unsharp=1.5, 3",
       "--rings",       "--ring-width=9",   "--window=Hann",  "--data=x/y",        "--keys=/k",
       "--angles=/a",   "--flats=f.h5::/f", "--darks=/d",     "--end-point",       "--sweep=360"});
  const auto& request = std::get<ReconstructRequest>(line.request);
  const tomo::Settings& settings = request.settings;
  EXPECT_EQ(settings.slices, (FrameRows{5, 3}));
  EXPECT_THAT((std::array{settings.center, settings.paganin, settings.energy, settings.distance,
                          settings.pixel_size}),
              testing::ElementsAre(3.5, 250, 19, 0.1, 1e-6));
  EXPECT_EQ(std::pair(settings.unsharp.value().sigma, settings.unsharp.value().coefficient),
            std::pair(1.5, 3.0));
  EXPECT_TRUE(settings.rings);
  EXPECT_EQ(settings.ring_width, 9);
  EXPECT_EQ(settings.window, tomo::Window::hann);
  const ScanParts& parts = request.scan.parts;
  EXPECT_THAT((std::array{parts.data, parts.keys, parts.angles, parts.flats, parts.darks}),
              testing::ElementsAre(Location{"", "/x/y"}, Location{"", "/k"}, Location{"", "/a"},
                                   Location{"f.h5", "/f"}, Location{"", "/d"}));
  EXPECT_EQ(settings.sweep.value().degrees, 360);
  EXPECT_TRUE(settings.sweep.value().has_end_point);

  for (const std::string bad :
       {"--slices=7-5", "--slices=-1", "--slices=3-", "--slices=1-99999999999", "--slices=3:9",
        "--slices=3-9:0", "--region=1-5", "--center=1:2:3:4", "--translations=x,x", "--center=nan",
        "--paganin=0", "--energy=inf", "--distance=5kg", "--leave-out=3,", "--flat-scale=0", "--unsharp=1",
        "--unsharp=0,3"}) {
    expect_refusal({"reconstruct", "a.nx", "out.h5", bad}, "for " + bad.substr(0, bad.find('=')));
  }
}

TEST(Arguments, OfBench) {
  const CommandLine line =
      parse_arguments({"bench", "--shape", "4x5", "--kind", "dct1", "--precision", "f64", "--placement",
                       "in-place", "--repeats", "3", "--grid", "2x1", "--tune"});
  const auto& request = std::get<BenchRequest>(line.request);
  EXPECT_EQ(request.transform, (Transform{.shape = {4, 5}, .kinds = {Kind::dct1}, .element = f64}));
  EXPECT_EQ(request.placement, Placement::in_place);
  EXPECT_EQ(request.repeats, 3);
  EXPECT_EQ(request.machine.grid, (Grid{2, 1}));
  EXPECT_TRUE(request.machine.tune);
  EXPECT_FALSE(line.json);
}

TEST(Arguments, SizesReadAsPeopleTypeThem) {
  const auto for_one_of_four = [](const std::string& text) {
    const CommandLine line = parse_arguments({"bench", "--shape", "8", "--host-budget", text});
    const Size size = std::get<BenchRequest>(line.request).machine.budgets.host.value();
    return size.for_one_of(4, 80_GiB);
  };
  EXPECT_EQ(for_one_of_four("20G"), 20_GiB);
  EXPECT_EQ(for_one_of_four("1.5gb"), 1'500'000'000);
  EXPECT_EQ(for_one_of_four("80%"), 16_GiB);
  EXPECT_EQ(for_one_of_four(" 12.5 % "), 2560_MiB);
  for (const char* text : {"0%", "-5%", "101%", "%", "80%%", "80% more", "12,5%", "nan%", "1e999%"})
    expect_refusal({"bench", "--shape", "8", "--memory-budget", text}, "as a percentage");
}

TEST(Arguments, EachCommandHasItsHelp) {
  EXPECT_THAT(std::get<TextRequest>(parse_arguments({"bench", "--help"}).request).text,
              testing::HasSubstr("--repeats"));
}

TEST(Arguments, MistakesAreNamed) {
  expect_refusal({}, "Name a command. Choose from: transform, reconstruct, plan, bench, devices, check.");
  expect_refusal({"transfrom", "a", "b"}, "Unknown command 'transfrom'");
  expect_refusal({"transform", "a"}, "OUT is required");
  expect_refusal({"transform", "a", "b", "surplus"}, "surplus");
  expect_refusal({"transform", "a", "b", "--invert"}, "--invert");
  expect_refusal({"transform", "a", "b", "--kind"}, "--kind");
  expect_refusal({"transform", "a", "b", "--kind", "c2c", "--kind", "r2c"}, "--kind");
  expect_refusal({"transform", "a", "b", "--transport", "pigeon"}, "Unknown transport 'pigeon'");
  expect_refusal({"transform", "a", "b", "--length", "9.5"}, "'9.5' for --length");
  expect_refusal({"bench"}, "--shape is required");
  expect_refusal({"bench", "--shape", "8", "--repeats", "0"}, "'0' for --repeats");
}

}  // namespace
}  // namespace weft::cli
