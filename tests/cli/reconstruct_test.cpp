#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "io/attributes.hpp"
#include "io/lookup.hpp"
#include "tests/cli/process.hpp"
#include "tests/cli/sample_scan.hpp"
#include "tests/support/test_device.hpp"
#include "tomo/pipeline/chunking.hpp"

namespace weft {
namespace {

using hdf5::Handle;
using testing::HasSubstr;

class Reconstruct : public ProgramTest {
 protected:
  [[nodiscard]] Attributes attributes_in(const std::string& file) const {
    return read_attributes(open_dataset({path(file), "/data"}).handle, "");
  }
};

TEST_F(Reconstruct, TheToothAsScikitImageDoes) {
  const std::filesystem::path tooth = data_folder() / "tooth.h5";
  if (!std::filesystem::exists(tooth)) GTEST_SKIP() << tooth << " is absent";
  EXPECT_THAT(succeed(kNoMpirun, {"reconstruct", tooth, "found.h5"}),
              HasSubstr("181x2x640, flats 10, darks 10"));
  EXPECT_NEAR(std::get<double>(attributes_in("found.h5").at("center")), 295, 1.5);

  succeed(kNoMpirun, {"reconstruct", tooth, "given.h5", "--center", "295"});
  const StoredArray ours = read_stored({path("given.h5"), "/data"});
  const StoredArray theirs = read_stored({data_folder() / "tooth_slices.h5", "/slices"});
  ASSERT_EQ(ours.shape, theirs.shape);
  for (Index slice = 0; slice < 2; ++slice) {
    const auto sum = [&](const std::function<double(double, double)>& term) {
      double total = 0;
      for (Index i = 0; i < 640 * 640; ++i) {
        const Index at = slice * 640 * 640 + i;
        const Index row = i / 640;
        if (std::hypot(row - 320, i % 640 - 320) <= 280)
          total += term(ours.values[at].real(), theirs.values[at].real());
      }
      return total;
    };
    const double count = sum([](double, double) { return 1; });
    const double our_mean = sum([](double a, double) { return a; }) / count;
    const double their_mean = sum([](double, double b) { return b; }) / count;
    const double correlation = sum([&](double a, double b) { return (a - our_mean) * (b - their_mean); }) /
                               std::sqrt(sum([&](double a, double) { return std::pow(a - our_mean, 2); }) *
                                         sum([&](double, double b) { return std::pow(b - their_mean, 2); }));
    EXPECT_GE(correlation, 0.98);
    EXPECT_NEAR(our_mean / their_mean, 1, 0.01);
  }
}

TEST_F(Reconstruct, TwoSlicesOnFourRanksAndRecordsHow) {
  SampleScan{}.write(path("scan.nx"));
  const auto report = nlohmann::json::parse(
      succeed(4, {"reconstruct", "scan.nx", "out.h5", "--paganin", "250", "--unsharp", "1,3", "--slices",
                  "100-101", "--distance", "0.0499", "--preview", "out.png", "--json"}));
  EXPECT_EQ(read_stored({path("out.h5"), "/data"}).shape, (Shape{2, 45, 45}));
  const GreyImage picture = decode_png(content_of(path("out.png")));
  const auto grey = [&](Index row, Index column) {
    return picture.pixels[(row * picture.width + column) * 11];
  };
  EXPECT_GT(grey(18, 29), 200);
  EXPECT_LT(grey(40, 40), 100);

  Attributes recorded = attributes_in("out.h5");
  const Attributes expected{
      {"reconstruction_format", Index{1}},
      {"slices", Shape{100, 101}},
      {"center_source", "found"},
      {"paganin", 250.0},
      {"energy", 30.0},
      {"distance", 0.0499},
      {"pixel_size", 1.1 * 1e-6},
      {"unsharp_sigma", 1.0},
      {"unsharp_coefficient", 3.0},
      {"window", "none"},
      {"flat_count", Index{2}},
      {"data", format_location({std::filesystem::canonical(path("scan.nx")), SampleScan::kFrames})}};
  EXPECT_FALSE(recorded.contains("ring_width"));
  for (const auto& [name, value] : expected) EXPECT_EQ(recorded[name], value) << name;
  EXPECT_EQ(report.at("parameters").at("center"), std::get<double>(recorded["center"]));
  for (const std::string stage : {"plan", "center", "read", "upload", "filter", "exchange", "ramp",
                                  "back_project", "download", "write"}) {
    EXPECT_GT(report.at(stage + "_seconds"), 0) << stage;
    EXPECT_LT(report.at(stage + "_seconds"), report.at("total_seconds")) << stage;
  }
}

TEST_F(Reconstruct, ReadsNoFarRowsAndLeavesNothingAfterADamagedOne) {
  SampleScan{.height = 80}.write(path("scan.nx"));
  {
    const Handle file(H5Fopen(path("scan.nx").c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "H5Fopen");
    const Handle frames(H5Dopen2(file.id(), SampleScan::kFrames, H5P_DEFAULT), "H5Dopen2");
    const std::array<hsize_t, 3> last_row{0, 79, 0};
    hdf5::check(H5Dwrite_chunk(frames.id(), H5P_DEFAULT, 0, last_row.data(), 6, "damage"), "H5Dwrite_chunk");
  }
  succeed(2, {"reconstruct", "scan.nx", "out.h5", "--center", "23.25", "--slices", "1-2"});
  expect_refusal(2, {"reconstruct", "scan.nx", "out.h5", "--center", "23.25", "--slices", "78-79", "--force"},
                 1, "Cannot read scan.nx::/scan 1/instrument/detector/data");
}

TEST_F(Reconstruct, RefusesFlatsThatWouldGiveZeros) {
  SampleScan{.height = 4}.write(path("scan.nx"));
  SampleFile(path("flats.h5")).add("/x", H5T_STD_U16LE, {4, 45}, std::vector<double>(180));
  Arguments arguments{"reconstruct", "scan.nx", "out.h5", "--flats", "flats.h5::/x"};
  expect_refusal(kNoMpirun, arguments, 2, "flats.h5::/x are nowhere above the darks");
  arguments.emplace_back("--center=23.25");
  expect_refusal(2, arguments, 2, "flats.h5::/x are nowhere above the darks");
}

TEST_F(Reconstruct, RefusesBeforeItReads) {
  SampleScan{.height = 4}.write(path("scan.nx"));
  SampleFile(path("bare.h5")).add("/exchange/data", {4, 4, 8});
  const auto refuse = [&](int ranks, Arguments arguments, int status, const std::string& words) {
    arguments.insert(arguments.begin(), "reconstruct");
    expect_refusal(ranks, arguments, status, words);
  };
  refuse(2, {"scan.nx", "out.h5", "--memory-budget", "1KiB"}, 3, "on a rank's device, and may take 1 KiB");
  refuse(2, {"bare.h5", "out.h5", "--paganin", "100"}, 2, "Give --energy");
  refuse(kNoMpirun, {"scan.nx", "out.h5", "--energy", "20"}, 2, "only to --paganin");
  refuse(kNoMpirun, {"scan.nx", "out.h5", "--ring-width", "200"}, 2, "--ring-width is 200");
  refuse(kNoMpirun, {"scan.nx", "out.h5", "--slices", "3-4"}, 2, "no slice 4");
  refuse(kNoMpirun, {"scan.nx", "out.h5", "--center", "44.5"}, 2, "columns are 0 to 44");
  refuse(kNoMpirun, {"scan.nx", "bare.h5"}, 2, "bare.h5 exists already");
  refuse(kNoMpirun, {"bare.h5", "scan.nx", "--force", "--angles", "scan.nx::/scan 1/sample/rotation_angle"},
         2, "has 66 angles");
  SampleFile(path("flats.h5")).add("/x", {4, 8});
  refuse(kNoMpirun, {"bare.h5", "flats.h5", "--force", "--flats", "flats.h5::/x"}, 2, "is the input file");
}

TEST_F(Reconstruct, ASimulatedLaminographyScanNeedsItsTilt) {
  const std::string simulator = std::filesystem::path(WEFTFFT_PROGRAM).replace_filename("weftfft-scan");
  ASSERT_EQ(
      Process(folder.path(), kNoMpirun, simulator, {"scan.nx", "150x56x100", "--tilt", "25"}).wait().status,
      0);
  expect_refusal(2, {"reconstruct", "scan.nx", "out.h5"}, 2, "Give the angle with --tilt");
  EXPECT_THAT(succeed(2, {"reconstruct", "scan.nx", "out.h5", "--tilt", "25", "--height", "21", "--preview",
                          "out.png"}),
              HasSubstr("(21x100x100 f32, slices 0-20)"));
  Attributes recorded = attributes_in("out.h5");
  EXPECT_EQ(std::pair(std::get<double>(recorded["tilt"]), std::get<Index>(recorded["height"])),
            std::pair(25.0, Index{21}));
  EXPECT_NEAR(std::get<double>(recorded["center"]), 51, 0.25);
  // The sphere at (15, 12, 6) has a density of 0.05. The expected means are those of the spheres' analytic
  // spectrum with the cone cut out.
  const StoredArray volume = read_stored({path("out.h5"), "/data"});
  const auto mean_about = [&](Index z) {
    long double sum = 0;
    for (Index i = 0; i < 27; ++i)
      sum += volume.values[((9 + z + i / 9) * 100 + 37 + i / 3 % 3) * 100 + 64 + i % 3].real();
    return static_cast<double>(sum / 27);
  };
  EXPECT_NEAR(mean_about(6), 0.0472, 0.0015);
  EXPECT_NEAR(mean_about(-6), -0.0013, 0.0015);
}

TEST_F(Reconstruct, GoesOnAfterSigkillOnOtherRanksUnlessTheScanHasChanged) {
  SampleScan{.height = 1500}.write(path("scan.nx"));
  succeed(kNoMpirun, {"reconstruct", "scan.nx", "whole.h5"});
  Process job(
      folder.path(), kNoMpirun, WEFTFFT_PROGRAM,
      on_test_backend({"reconstruct", "scan.nx", "out.h5", "--memory-budget",
                       std::to_string(tomo::driver_room(test_device().info()) + 400_KiB), "--resume"}));
  const auto is_journal = [&](const std::string& name) {
    return name.ends_with(".resume") && content_of(path(name)).find("zingers") != std::string::npos;
  };
  ASSERT_TRUE(comes_true([&] { return std::ranges::any_of(names_in(folder.path()), is_journal); }));
  job.send(SIGSTOP);
  const Arguments again{"reconstruct", "scan.nx", "out.h5", "--resume", "--json"};
  expect_refusal(kNoMpirun, again, 2, "Another job is still making out.h5");
  job.send(SIGKILL);
  ASSERT_EQ(job.wait().status, 128 + SIGKILL);
  EXPECT_THAT(weftfft(kNoMpirun, {"reconstruct", "scan.nx", "whole.h5", "--force"}).err,
              HasSubstr("add --resume to its command"));

  const auto written = std::filesystem::last_write_time(path("scan.nx"));
  const auto other_time = std::chrono::sys_days(std::chrono::year(2020) / 2 / 3) + std::chrono::seconds(3723);
  std::filesystem::last_write_time(path("scan.nx"), std::chrono::file_clock::from_sys(other_time));
  expect_refusal(2, again, 2, "/scan.nx\" was ");
  expect_refusal(kNoMpirun, again, 2,
                 fmt::format("and is now {} bytes at 2020-02-03 01:02:03.000000000 UTC.",
                             std::filesystem::file_size(path("scan.nx"))));
  std::filesystem::last_write_time(path("scan.nx"), written);
  EXPECT_GT(nlohmann::json::parse(succeed(2, again)).at("resumed_slices"), 0);
  EXPECT_LT(difference_of(read_stored({path("out.h5"), "/data"}), read_stored({path("whole.h5"), "/data"})),
            1e-5);
  EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("out.h5", "scan.nx", "whole.h5"));
}

TEST_F(Reconstruct, ReadsAQuickLookFromItsFlags) {
  SampleScan{.height = 20}.write(path("scan.nx"));
  EXPECT_THAT(succeed(2, {"reconstruct", "scan.nx", "some", "--format", "tiff", "--slices", "3-18:7",
                          "--region", "5-9,20-39"}),
              testing::AllOf(HasSubstr("3x5x20 f32, slices 3-17:7"), HasSubstr("found to within 0.0")));
  EXPECT_THAT(names_in(path("some")),
              testing::ElementsAre("slice_00003.tif", "slice_00010.tif", "slice_00017.tif"));
  EXPECT_THAT(succeed(kNoMpirun, {"reconstruct", "scan.nx", "sweep.h5", "--center", "22:24:0.5"}),
              HasSubstr("5x45x45 f32, slices 10-10"));
  EXPECT_EQ(attributes_in("sweep.h5").at("center_step"), Attribute(0.5));
}

}  // namespace
}  // namespace weft
