#include <weftfft/reconstruct.hpp>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "tests/cli/sample_scan.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"
#include "tests/tomo/tilted_scans.hpp"

namespace weft::tomo {
namespace {

class ReconstructCall : public SharedFolderTest {
 protected:
  static constexpr Index kRows = 12;

  ReconstructCall() {
    on_first_rank([&] { SampleScan{.height = kRows, .has_noise = true}.write(file.path); });
  }

  [[nodiscard]] Values stored(const std::string& name) const {
    Values values;
    for (const auto& value : read_stored({folder / name, "/data"}).values)
      values.push_back(static_cast<float>(value.real()));
    return values;
  }

  Values by_command(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"reconstruct", file.path, folder / "command.h5"});
    cli::reconstruct(comm, test_device(),
                     std::get<cli::ReconstructRequest>(cli::parse_arguments(arguments).request));
    return stored("command.h5");
  }

  Reconstruction on_all(const ScanSource& scan, const ReconstructOptions& options = {}) {
    return reconstruct(test_device(), comm.handle(), scan, options);
  }

  static Values frames(const ScanReader& reader, FrameKind kind) {
    const Shape shape = reader.shape(kind);
    Values values(whole(shape).size());
    reader.read(kind, {0, shape[0]}, {0, shape[1]}, values);
    return values;
  }

  ScanFile file{folder / "scan.nx"};
};

TEST_F(ReconstructCall, EqualsTheCommandToTheBit) {
  const Values expected =
      by_command({"--paganin", "20", "--unsharp", "1,2", "--rings", "--window", "hann", "--slices", "3-9"});
  ReconstructOptions options{
      .slices = Range{3, 7}, .paganin = 20, .unsharp = Unsharp{1, 2}, .rings = true, .window = Window::hann};
  const Reconstruction returned = on_all(file, options);
  EXPECT_EQ(returned.shape, (Shape{7, SampleScan::kWidth, SampleScan::kWidth}));
  EXPECT_TRUE(returned.volume == (comm.rank() == 0 ? expected : Values()));
  EXPECT_NEAR(std::get<double>(returned.parameters.at("center")), SampleScan::kCenter, 0.1);

  options.output = folder / "call.h5";
  EXPECT_TRUE(on_all(file, options).volume.empty());
  EXPECT_TRUE(stored("call.h5") == expected);
  expect_error<Error>("exists", [&] { on_all(file, options); });
}

TEST_F(ReconstructCall, GivesTheKnownDensitiesFromAFileAndFromArrays) {
  // Only the file knows when its flats were taken.
  const Values expected = reconstruct(test_device(), file, {.mean_flat = true}).volume;
  constexpr Index kWidth = SampleScan::kWidth;
  ASSERT_EQ(std::ssize(expected), kRows * kWidth * kWidth);
  for (Index row = 0; row < kRows; ++row)
    EXPECT_NEAR(expected[(row * kWidth + 18) * kWidth + 29], SampleScan::density(row, 18, 29), 0.005);

  const ScanReader reader(file);
  const Values projections = frames(reader, FrameKind::projection);
  const Values flats = frames(reader, FrameKind::flat);
  const Values darks = frames(reader, FrameKind::dark);
  ScanArrays arrays{kRows, kWidth, projections, flats, darks, reader.angles()};
  EXPECT_TRUE(reconstruct(test_device(), arrays).volume == expected);
  const std::vector<std::uint16_t> counts(projections.begin(), projections.end());
  arrays.projections = counts;
  EXPECT_TRUE(reconstruct(test_device(), arrays).volume == expected);
  const Values from_file = on_all(file, {.mean_flat = true}).volume;
  EXPECT_TRUE(on_all(arrays).volume == from_file);
}

TEST_F(ReconstructCall, WithATiltIsThatOfTheOperators) {
  const Geometry geometry{even_angles(90, 2 * pi), 27, 40, 20.3, {}, {}, pi / 6, 14};
  const Values scan = gaussian_projections(geometry, {{9, -5, 2}, {-11, 3, -3}}, 1.8);
  Projector projector(test_device(), geometry);
  const Values expected = back_projection_of(projector, applied(RampFilter(test_device(), geometry), scan));
  const ScanArrays arrays{.rows = 27, .columns = 40, .projections = scan, .angles = geometry.angles};
  const ReconstructOptions options{.center = 20.3, .tilt = 30, .height = 14, .attenuation = true};
  const auto near_expected = testing::Pointwise(testing::FloatNear(1e-5F), expected);
  EXPECT_THAT(reconstruct(test_device(), arrays, options).volume, near_expected);
  const Values shared = on_all(arrays, options).volume;
  if (comm.rank() == 0) {
    EXPECT_THAT(shared, near_expected);
  }
}

TEST_F(ReconstructCall, WritesTiffThatTransformReads) {
  const Values expected = by_command({});
  const std::string slices = folder / "slices";
  const auto parameters = on_all(file, {.output = slices, .format = Format::tiff, .uint16 = true}).parameters;
  EXPECT_DOUBLE_EQ(std::get<double>(parameters.at("pixel_size")), 1.1e-6);
  const auto step = static_cast<float>(std::get<double>(parameters.at("scale_factor")));
  EXPECT_THAT(frames(ScanReader({slices}), FrameKind::projection),
              testing::Pointwise(testing::FloatNear(0.51F * step), expected));

  on_all(file, {.output = folder / "out.tif"});
  const auto spectrum_of = [&](const std::string& name) {
    const std::vector<std::string> arguments{"transform", folder / name, folder / "spectrum.h5", "--force"};
    cli::run(comm, std::get<cli::TransformRequest>(cli::parse_arguments(arguments).request));
    return read_stored({folder / "spectrum.h5", "/data"}).values;
  };
  EXPECT_TRUE(spectrum_of("out.tif") == spectrum_of("command.h5"));
}

TEST_F(ReconstructCall, ReportsProgressAndEndsWhereTheReportThrows) {
  std::vector<std::string> stages;
  Index remaining = -1;
  on_all(file, {.progress = [&](std::string_view stage, Index done, Index total) {
           if (stages.empty() || stages.back() != stage) stages.emplace_back(stage);
           if (total > 0) remaining = total - done;
         }});
  EXPECT_THAT(stages, testing::IsSupersetOf({"planning", "compiling", "gathering"}));
  EXPECT_EQ(remaining, 0);

  for (const std::string& last : stages) {
    const auto stop = [&](std::string_view stage, Index /*done*/, Index /*total*/) {
      if (is_last_rank() && (stage == last || stage == "flushing")) throw UsageError("Enough.");
    };
    expect_error<UsageError>("Enough.",
                             [&] { on_all(file, {.output = folder / "out.h5", .progress = stop}); });
    comm.barrier();
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 1) << last;
    comm.barrier();
  }
}

TEST_F(ReconstructCall, RefusesOnAllRanks) {
  const auto refuses = [&](const std::string& words, const ScanSource& scan,
                           const ReconstructOptions& options) {
    expect_error<UsageError>(words, [&] { on_all(scan, options); });
  };
  refuses("option paganin is -1", file, {.paganin = is_last_rank() ? -1 : 1});
  refuses("scan and options", file, {.rings = is_last_rank()});
  refuses("option center is nan", file, {.center = NAN});
  refuses("preview goes with", file, {.preview = "slice.png"});
  const Values few(25, 1);
  refuses("no whole number of images", ScanArrays{.rows = 2, .columns = 6, .projections = few}, {});
  refuses("0 rows", ScanArrays{.projections = few}, {});
}

TEST_F(ReconstructCall, ReaderGivesPartsAndQuantities) {
  const ScanReader reader(file);
  constexpr Index kWidth = SampleScan::kWidth;
  EXPECT_EQ(reader.shape(FrameKind::projection), (Shape{SampleScan::kProjections, kRows, kWidth}));
  EXPECT_EQ(reader.shape(FrameKind::flat)[0], 2);
  EXPECT_NEAR(reader.angles().at(1), pi / SampleScan::kProjections, 1e-12);
  EXPECT_DOUBLE_EQ(reader.energy(), 30);
  EXPECT_DOUBLE_EQ(reader.distance(), 0.05);
  EXPECT_DOUBLE_EQ(reader.pixel_size(), 1.1e-6);

  Values row(kWidth);
  reader.read(FrameKind::dark, {1, 1}, {3, 1}, row);
  for (Index column = 0; column < kWidth; ++column) EXPECT_EQ(row[column], 100 + (3 * kWidth + column) % 7);
  expect_error<UsageError>("There are 2 such frames",
                           [&] { reader.read(FrameKind::dark, {2, 1}, {0, 1}, row); });
  expect_error<UsageError>("room for 45", [&] { reader.read(FrameKind::dark, {0, 2}, {0, 1}, row); });
}

}  // namespace
}  // namespace weft::tomo
