#include "io/scan.hpp"

#include <cmath>
#include <numbers>

#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using Doubles = std::vector<double>;
using Floats = std::vector<float>;

// Its frames have 2 x 3 pixels, so that frame n starts with the value 6 n.
void add_nxtomo(SampleFile& file, const std::string& entry, const Doubles& keys = {2, 0, 1, 3, 0, 0, 1, 2}) {
  const Index frames = std::ssize(keys);
  file.add(entry + "/instrument/detector/data", H5T_STD_U16LE, {frames, 2, 3}, counting(6 * frames),
           gzip_chunks({1, 2, 3}).id());
  file.add(entry + "/instrument/detector/image_key", H5T_STD_I8LE, {frames}, keys);
  file.add_series(entry + "/sample/rotation_angle", counting(frames), "degree");
}

class Scans : public SharedFolderTest {
 protected:
  Scan open(const std::string& text, const ScanParts& parts = {}, bool ignores_angles = false) {
    return {comm, {parse_location((folder / text).string()), parts, ignores_angles}};
  }

  void expect_refusal(const std::string& words, const std::string& text, const ScanParts& parts = {}) {
    expect_error<UsageError>(words, [&] { open(text, parts); });
  }

  static Floats numbers_of(const Frames& frames) {
    Floats values(3 * frames.count());
    frames.read({0, frames.count()}, {0, 1}, values);
    Floats numbers;
    for (Index i = 0; i < frames.count(); ++i) numbers.push_back(values[3 * i] / 6);
    return numbers;
  }

  static void expect_degrees(const Scan& scan, Doubles degrees) {
    for (double& angle : degrees) angle *= std::numbers::pi / 180;
    EXPECT_THAT(scan.angles(), Pointwise(DoubleNear(1e-12), degrees));
  }
};

TEST_F(Scans, SortsTheFramesOfNxtomoByTheirKeys) {
  make_file("é a.nx", [](SampleFile& file) {
    add_nxtomo(file, "/any name");
    file.add_soft_link("/latest", "/any name");
    file.add_external_link("/lost", {"lost.h5", "/entry"});
    file.add_soft_link("/any name/instrument/beam/incident_energy", "/nowhere");
  });
  const Scan scan = open("é a.nx");
  EXPECT_THAT(numbers_of(scan.projections()), ElementsAre(1, 4, 5));
  EXPECT_THAT(numbers_of(scan.flats()), ElementsAre(2, 6));
  EXPECT_THAT(numbers_of(scan.darks()), ElementsAre(0, 7));
  expect_degrees(scan, {1, 4, 5});

  Floats values(6);
  scan.projections().read({1, 2}, {1, 1}, values);
  EXPECT_THAT(values, ElementsAre(27, 28, 29, 33, 34, 35));
  scan.flats().read({0, 2}, {0, 1, 2}, values);
  EXPECT_THAT(values, ElementsAre(12, 13, 14, 36, 37, 38));
}

TEST_F(Scans, FindsNxtomoByClassInASubentryAndDropsAlignmentFrames) {
  make_file("frames.h5", [](SampleFile& file) { file.add("/x", {4, 2, 3}); });
  make_file("a.nx", [](SampleFile& file) {
    file.add_external_link("/entry1/tomo/i12/pco/data", {"frames.h5", "/x"});
    file.add_series("/entry1/tomo/i12/pco/image_key", {1, 0, 0, 0});
    file.add_series("/entry1/tomo/i12/pco/image_key_control", {1, 0, 0, -1});
    file.add_series("/entry1/tomo/rock/rotation_angle", {NAN, 0, 90, 0});
    file.label("/entry1/tomo/i12", "NX_class", "NXinstrument", H5T_STR_NULLPAD);
    file.label("/entry1/tomo/rock", "NX_class", "NXsample", H5T_STR_SPACEPAD);
  });
  const Scan scan = open("a.nx");
  EXPECT_THAT(numbers_of(scan.projections()), ElementsAre(1, 2));
  expect_degrees(scan, {0, 90});
  on_first_rank([&] { EXPECT_THAT(scan.files(), testing::Contains(folder / "frames.h5")); });
}

TEST_F(Scans, ReadsDataExchangeWithAnglesInAnyForm) {
  const auto with_theta = [&](const Doubles& theta, const std::string& units, bool ignores_angles = false) {
    make_file("a.h5", [&](SampleFile& file) {
      file.add("/exchange/data", {3, 2, 3});
      file.add("/exchange/data_white", {2, 2, 3});
      file.add("/exchange/data_dark", {2, 3});
      if (!theta.empty()) file.add_series("/exchange/theta", theta, units);
    });
    return open("a.h5", {}, ignores_angles);
  };
  constexpr double kPi = std::numbers::pi;
  expect_degrees(with_theta({}, ""), {});
  expect_degrees(with_theta({0, 90, 180}, ""), {0, 90, 180});
  expect_degrees(with_theta({2 * kPi, kPi, 0}, ""), {360, 180, 0});
  expect_degrees(with_theta({0, 1, 2}, "Degrees"), {0, 1, 2});
  expect_degrees(with_theta({0, 3 * kPi, 6 * kPi}, "rad"), {0, 540, 1080});
  expect_degrees(with_theta({0, 0, 0}, "", true), {});
  EXPECT_THAT(numbers_of(open("a.h5", {}, true).flats()), ElementsAre(0, 1));
  EXPECT_THAT(numbers_of(open("a.h5", {}, true).darks()), ElementsAre(0));
  expect_error<UsageError>("theta is 0 for every projection", [&] { with_theta({0, 0, 0}, ""); });
  expect_error<UsageError>("theta is nan for every projection", [&] { with_theta({NAN, NAN, NAN}, ""); });
  expect_error<UsageError>("has 2 angles, and the scan has 3", [&] { with_theta({0, 1}, ""); });
  expect_error<UsageError>("has the units 'mm'", [&] { with_theta({0, 1, 2}, "mm"); });
}

TEST_F(Scans, TakesEmptyPartsOfDataExchangeAsAbsent) {
  make_file("a.h5", [](SampleFile& file) {
    file.add("/exchange/data", {3, 2, 3});
    file.declare("/exchange/data_dark", H5T_STD_U16LE, {0, 2, 3});
    file.declare("/exchange/theta", H5T_IEEE_F64LE, {0});
  });
  const Scan scan = open("a.h5");
  EXPECT_EQ(scan.darks().count(), 0);
  expect_degrees(scan, {});
}

TEST_F(Scans, TakesEachPartFromWhereItIsTold) {
  make_file("other.h5", [](SampleFile& file) {
    file.add("/white", {3, 2, 3});
    file.add("/wide", {3, 2, 4});
    file.add_series("/phi", {10, 20}, "deg");
  });
  make_file("a.h5", [](SampleFile& file) {
    file.add("/raw", {4, 2, 3});
    file.add_series("/kind", {0, 2, 1, 0});
    file.add_series("/odd", {0, 0, 4, 0});
    file.add_series("/few", {0, 0, 1});
    file.add_series("/none", {1, 1, 2, 3});
  });
  const auto other = [&](const char* path) { return Location{folder / "other.h5", path}; };
  const Scan scan = open("a.h5", {.data = parse_dataset("raw"),
                                  .keys = parse_dataset("/kind"),
                                  .angles = other("/phi"),
                                  .flats = other("/white")});
  EXPECT_THAT(numbers_of(scan.projections()), ElementsAre(0, 3));
  EXPECT_THAT(numbers_of(scan.flats()), ElementsAre(0, 1, 2));
  EXPECT_THAT(numbers_of(scan.darks()), ElementsAre(1));
  expect_degrees(scan, {10, 20});

  expect_refusal("/raw  4x2x3", "a.h5");
  expect_refusal("There is no dataset /absent", "a.h5::/absent");
  expect_refusal("/odd is 4 for frame 2", "a.h5::/raw", {.keys = parse_dataset("/odd")});
  expect_refusal("/few has 3 keys", "a.h5::/raw", {.keys = parse_dataset("/few")});
  expect_refusal("with 0 projections", "a.h5::/raw", {.keys = parse_dataset("/none")});
  expect_refusal("/wide are 2x4, and the projections are 2x3", "a.h5::/raw", {.darks = other("/wide")});
  expect_refusal("must be a list", "a.h5::/raw", {.angles = other("/wide")});
  expect_refusal("/kind is 4, not frames", "a.h5::/kind");
}

TEST_F(Scans, ListsSeveralScansAndOpensTheOneNamed) {
  make_file("a.nx", [](SampleFile& file) {
    add_nxtomo(file, "/entry0");
    add_nxtomo(file, "/entry1", {0, 0, 1});
  });
  const std::string name = folder / "a.nx";
  expect_refusal(fmt::format("\n  {0}::/entry0\n  {0}::/entry1", name), "a.nx");
  EXPECT_THAT(numbers_of(open("a.nx::/entry1").flats()), ElementsAre(2));
  EXPECT_THAT(numbers_of(open("a.nx::/entry1/instrument/detector/data").flats()), ElementsAre(2));
}

TEST_F(Scans, FindsFramesThatWouldReadAsZeros) {
  make_file("b.h5", [](SampleFile& file) {
    file.declare("/blank", H5T_STD_U16LE, {3, 2, 3});
    const hdf5::Handle stopped = file.declare("/stopped", H5T_STD_U8LE, {3, 2, 3}, chunks_of({1, 2, 3}).id());
    const std::array<hsize_t, 3> start{};
    hdf5::check(H5Dwrite_chunk(stopped.id(), H5P_DEFAULT, 0, start.data(), 6, "frame"));
    file.add("/one", {1, 2, 3});
    const hdf5::Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
    hdf5::check(H5Pset_virtual(creation.id(), hdf5::selection_of(stopped, whole({1, 2, 3})).id(), ".", "/one",
                               hdf5::space_of(Shape{1, 2, 3}).id()));
    file.declare("/gaps", H5T_IEEE_F32LE, {3, 2, 3}, creation.id());
    file.add("/whole", {3, 2, 3});
    const hdf5::Handle mappings = hdf5::property_list(H5P_DATASET_CREATE);
    const hdf5::Handle six = file.declare("/six", H5T_STD_U8LE, {6, 2, 3});
    for (const Index first : {0, 3}) {
      hdf5::check(H5Pset_virtual(mappings.id(), hdf5::selection_of(six, {{first, 0, 0}, {3, 2, 3}}).id(), ".",
                                 first == 0 ? "/whole" : "/stopped", hdf5::space_of(Shape{3, 2, 3}).id()));
    }
    file.declare("/stacked", H5T_IEEE_F32LE, {6, 2, 3}, mappings.id());
  });
  make_file("a.h5", [](SampleFile& file) {
    file.add("/exchange/data", {3, 2, 3});
    file.add_external_link("/exchange/data_white", {"flats.h5", "/x"});
  });
  make_file("b.nx", [](SampleFile& file) { file.add_external_link("/entry", {"moved.nx", "/entry"}); });
  expect_refusal("/entry is a link to moved.nx::/entry", "b.nx");
  const auto unwritten = [&](const char* name) { return unwritten_frames(comm, open(name).projections()); };
  EXPECT_THAT(unwritten("b.h5::/blank"), ElementsAre(0, 1, 2));
  EXPECT_THAT(unwritten("b.h5::/stopped"), ElementsAre(1, 2));
  EXPECT_THAT(unwritten("b.h5::/gaps"), ElementsAre(1, 2));
  EXPECT_THAT(unwritten("b.h5::/stacked"), ElementsAre(4, 5));
  expect_refusal("data_white is a link to flats.h5::/x", "a.h5");
}

TEST_F(Scans, FollowsTheAxesOfDataExchange) {
  const auto second_frame = [&](const std::string& axes, const Shape& shape) {
    make_file("a.h5", [&](SampleFile& file) {
      file.add("/exchange/data", shape);
      file.label("/exchange/data", "axes", axes);
      file.add("/exchange/data_white", shape);
    });
    const Scan scan = open("a.h5");
    EXPECT_EQ(scan.flats().count(), 4);
    Floats values(6);
    scan.projections().read({1, 1}, {0, 2}, values);
    return values;
  };
  EXPECT_THAT(second_frame("theta:y:x", {4, 2, 3}), ElementsAre(6, 7, 8, 9, 10, 11));
  EXPECT_THAT(second_frame("y:theta:x", {2, 4, 3}), ElementsAre(3, 4, 5, 15, 16, 17));
  EXPECT_THAT(second_frame("theta:x:y", {4, 3, 2}), ElementsAre(6, 8, 10, 7, 9, 11));
  EXPECT_THAT(second_frame("y, x, z", {2, 3, 4}), ElementsAre(1, 5, 9, 13, 17, 21));
}

TEST_F(Scans, AppliesTheFlipsAndTimesOfNxtomo) {
  const auto first_projection = [&](double x_flipped, double y_flipped, const FrameRows& rows) {
    make_file("a.nx", [&](SampleFile& file) {
      add_nxtomo(file, "/e");
      file.add_series("/e/instrument/detector/x_flipped", {x_flipped});
      file.add_series("/e/instrument/detector/y_flipped", {y_flipped});
      file.add_series("/e/instrument/detector/count_time", {1, 2, 0.5, NAN, 2, 3, 0.5, 1});
    });
    Floats values(3 * rows.count);
    open("a.nx").projections().read({0, 1}, rows, values);
    return values;
  };
  EXPECT_THAT(first_projection(1, 0, {0, 2}), ElementsAre(8, 7, 6, 11, 10, 9));
  EXPECT_THAT(first_projection(0, 1, {0, 2}), ElementsAre(9, 10, 11, 6, 7, 8));
  EXPECT_THAT(first_projection(1, 1, {0, 1}), ElementsAre(11, 10, 9));
  const Scan scan = open("a.nx");
  EXPECT_EQ(scan.projections().usual_exposure(), 2);
  EXPECT_EQ(scan.projections().exposure(2), 3);
  EXPECT_EQ(scan.flats().usual_exposure(), 0.5);
}

TEST_F(Scans, GivesTheTranslationsThatChangeBetweenProjections) {
  const auto moved_by = [&](const char* motor, double millimetres) {
    make_file("a.nx", [&](SampleFile& file) {
      add_nxtomo(file, "/e");
      file.add_series("/e/instrument/detector/x_pixel_size", {1}, "um");
      // The sample leaves the beam for the flats.
      file.add_series(std::string("/e/sample/") + motor, {0, 0, 5, 0, 0, millimetres, 5, 0}, "mm");
    });
  };
  moved_by("x_translation", 0);
  EXPECT_TRUE(open("a.nx").translations().empty());
  for (const char* motor : {"x_translation", "y_translation", "z_translation"}) {
    moved_by(motor, 2);
    const std::vector<Translation> found = open("a.nx").translations();
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].axis, motor[0]);
    EXPECT_THAT(found[0].places, testing::UnorderedElementsAre(0, 0, 0.002));
  }
}

TEST_F(Scans, FollowsTheSignalOfAnyNexusFile) {
  const auto with_signal = [&](const Location& target, bool has_keys) {
    make_file("a.nxs", [&](SampleFile& file) {
      file.add_external_link("/scan/instrument/detector/data", {"gone.h5", "/data"});
      file.add_series("/scan/instrument/detector/image_key", {1, 1});
      file.add("/scan/instrument/pco/data", {2, 4, 3});
      if (has_keys) file.add_series("/scan/instrument/pco/image_key", {0, 1, 0, 0});
      target.file.empty() ? file.add_soft_link("/scan/plot/images", target.dataset)
                          : file.add_external_link("/scan/plot/images", target);
      file.add_series("/scan/plot/omega", {0, 45, 90, 135}, "deg");
      file.label("/scan/plot", "signal", "images");
      file.label("/scan/plot", "axes", ".:omega:.");
    });
  };
  with_signal({"", "/scan/instrument/pco/data"}, false);
  expect_degrees(open("a.nxs"), {0, 45, 90, 135});
  EXPECT_EQ(open("a.nxs").projections().height(), 2);
  with_signal({"", "/scan/instrument/pco/data"}, true);
  expect_degrees(open("a.nxs"), {0, 90, 135});
  with_signal({"lost.h5", "/data"}, true);
  expect_refusal("images is a link to lost.h5", "a.nxs");
}

TEST_F(Scans, HonoursTheUnitsOfItsMetadata) {
  make_file("a.nx", [](SampleFile& file) {
    add_nxtomo(file, "/good");
    file.add_series("/good/instrument/beam/incident_energy", {19000, 0, NAN, 19000}, "eV");
    file.add_series("/good/instrument/detector/distance", {50});
    file.label("/good/instrument/detector/distance", "unit", "mm", H5T_STR_NULLTERM);
    file.add_series("/good/instrument/detector/x_pixel_size", {6.5}, "µm");
    file.add_series("/good/instrument/detector/y_pixel_size", {6.5e-6});
    add_nxtomo(file, "/bad");
    file.add_series("/bad/instrument/detector/distance", {50}, "ms");
    file.add_series("/bad/instrument/detector/x_pixel_size", {6.5});
    file.add("/exchange/data", {3, 2, 3});
    file.add_series("/measurement/instrument/monochromator/energy", {30}, "keV");
    file.add_series("/measurement/instrument/detector/distance", {0}, "m");
    file.add_series("/measurement/instrument/detector/pixel_size", {6.5}, "microns");
    file.add_series("/measurement/instrument/detection_system/objective/resolution", {0.65}, "microns");
  });
  Scan good = open("a.nx::/good");
  EXPECT_DOUBLE_EQ(good.energy(), 19);
  EXPECT_DOUBLE_EQ(good.distance(), 0.05);
  EXPECT_DOUBLE_EQ(good.pixel_size(), 6.5e-6);
  Scan bad = open("a.nx::/bad");
  expect_error<UsageError>("Give --energy", [&] { bad.energy(); });
  expect_error<UsageError>("has the units 'ms'", [&] { bad.distance(); });
  expect_error<UsageError>("6.5 m is not plausible", [&] { bad.pixel_size(); });
  Scan exchange = open("a.nx::/exchange");
  EXPECT_DOUBLE_EQ(exchange.energy(), 30);
  EXPECT_DOUBLE_EQ(exchange.pixel_size(), 0.65e-6);
  expect_error<UsageError>("distance is 0, and must be positive", [&] { exchange.distance(); });
}

TEST_F(Scans, TakesFromDataExchangeOnlyWhatIsBeyondDoubt) {
  struct Entry {
    std::string path;
    double value;
    std::string units{};
  };
  const auto with = [&](const std::vector<Entry>& entries) {
    make_file("a.h5", [&](SampleFile& file) {
      file.add("/exchange/data", {3, 2, 3});
      file.add_series("/exchange/image_key", {0, 1, 0});
      for (const Entry& entry : entries)
        file.add_series("/measurement/instrument/" + entry.path, {entry.value}, entry.units);
    });
    return open("a.h5");
  };
  EXPECT_THAT(numbers_of(with({}).flats()), ElementsAre(1));
  EXPECT_NEAR(with({{"monochromator/energy", 1.602e-15}}).energy(), 10, 0.01);

  for (const char* motor :
       {"sample_motor_stack/detector_distance", "camera_motor_stack/setup/camera_distance",
        "detector_motor_stack/setup/z", "detector_motor_stack/detector_z"}) {
    EXPECT_DOUBLE_EQ(with({{motor, 15, "mm"}}).distance(), 0.015);
    expect_error<UsageError>("is 15, with no units", [&] { with({{motor, 15}}).distance(); });
  }

  const Entry camera{"detector/pixel_size_x", 6.7e-6};
  const Entry objective{"detector/objective/magnification", 5};
  const Entry actual{"detector/actual_pixel_size_x", 1.2e-6};
  EXPECT_EQ(with({camera, objective, actual}).pixel_size(), actual.value);
  EXPECT_EQ(with({camera, {"detector/binning_x", 1}}).pixel_size(), camera.value);
  const auto expect_doubt = [&](const std::string& words, const std::vector<Entry>& entries) {
    expect_error<UsageError>(words, [&] { with(entries).pixel_size(); });
  };
  expect_doubt("magnification is 5", {camera, objective});
  expect_doubt("binning_x is 2", {camera, {"detector/binning_x", 2}});
  expect_doubt("must be square", {actual, {"detector/actual_pixel_size_y", 2.4e-6}});
  expect_doubt("is 0.00065, with no units", {{"detector/pixel_size", 0.00065}});
}

}  // namespace
}  // namespace weft
