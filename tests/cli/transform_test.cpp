#include <cmath>
#include <numbers>
#include <numeric>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "io/file_locks.hpp"
#include "io/lookup.hpp"
#include "tests/cli/comparison.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

// `weftfft transform` within this process, on files as people leave them. Few shapes keep the kernels few.
namespace weft::cli {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using Edit = std::function<void(Numbers&)>;

// This runs before main, and so before MPI_Init, as in the program.
const bool kMpiIsConfigured [[maybe_unused]] = (take_over_file_locks(), true);

const fs::path kRelease = fs::path(WEFTFFT_STORED) / "a1c3133";
const Shape kOdd{3, 4, 5};
const Shape kEven{3, 4, 6};
const Words kMixed{"--kind", "dct2,c2c,r2c", "--norm", "ortho"};
constexpr std::complex<double> kI{0, 1};

class TransformCommand : public SharedFolderTest {
 protected:
  [[nodiscard]] CommandLine parse(const std::string& command, const std::string& in, const std::string& out,
                                  Words words) const {
    words.insert(words.begin(), {command, folder / in, folder / out, "--force"});
    return parse_arguments(words);
  }

  // Returns what was written.
  StoredArray transform(const std::string& in, const std::string& out, const Words& flags = {}) {
    auto request = std::get<TransformRequest>(parse("transform", in, out, flags).request);
    request.machine.backend = test_backend();
    const TransformResult result = run(comm, request);
    StoredArray stored = read_stored(result.output);
    EXPECT_EQ(stored.element, result.task.result_element);
    return stored;
  }
  StoredArray invert(Words flags = {}) {
    flags.emplace_back("--inverse");
    return transform("spectrum.h5", "back.h5", flags);
  }
  [[nodiscard]] std::string job_script(const std::string& in, const std::string& out,
                                       Words flags = {}) const {
    flags.insert(flags.end(), {"--gpu", "h100", "--sbatch"});
    return as_text(run(std::get<PlanRequest>(parse("plan", in, out, flags).request)));
  }

  void expect_refusal(const std::string& words, const std::function<void()>& work) {
    comm.barrier();
    const Words before = names_in(folder);
    comm.barrier();
    expect_error<UsageError>(words, work);
    on_first_rank([&] { EXPECT_EQ(names_in(folder), before); });
  }

  void save(const Shape& shape, const std::vector<double>& values, hid_t type = H5T_IEEE_F32LE) {
    make_file("in.h5", [&](SampleFile& file) { file.add("/x", type, shape, values); });
  }
  Values make_spectrum(const Shape& shape, const Words& flags = {}, Element precision = f32, float mean = 0) {
    Values values = random_values(product(shape), precision, 7);
    for (auto& value : values) value += mean;
    save(shape, real_parts(values), precision == f32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
    transform("in.h5", "spectrum.h5", flags);
    return values;
  }

  // Returns the spectrum as it is then stored.
  Values edit_spectrum(const Edit& edit) {
    const Location spectrum{folder / "spectrum.h5", "/data"};
    on_first_rank([&] {
      Numbers values = read_stored(spectrum).values;
      edit(values);
      const Handle file(H5Fopen(spectrum.file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "H5Fopen");
      const Handle dataset(H5Dopen2(file.id(), "/data", H5P_DEFAULT), "H5Dopen2");
      check(H5Dwrite(dataset.id(), native_type(number_type_of(cf64)).id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                     values.data()),
            "H5Dwrite");
    });
    return values_of(read_stored(spectrum));
  }
};

Edit times(std::complex<double> factor) {
  return [=](Numbers& values) {
    for (auto& value : values) value *= factor;
  };
}

void expect_values(const StoredArray& found, Element element, const Values& expected) {
  EXPECT_EQ(found.element, element);
  EXPECT_LT(error_of(found, expected), is_double(element) ? 1e-14 : 4e-6);
}

Values inverse_of(const Transform& transform, const Values& spectrum) {
  return reference_transform(checked(transform), Direction::inverse, spectrum);
}

TEST_F(TransformCommand, AnEditedSpectrumKeepsItsImaginaryPart) {
  const std::vector<Edit> edits{times(kI), times(1e-12 * kI), times({1, 1e-4}),
                                [](Numbers& values) { values.back() = 0; }};
  for (const Edit& edit : edits) {
    make_spectrum(kOdd);
    const Values spectrum = edit_spectrum(edit);
    expect_values(invert(), cf32, inverse_of({.shape = kOdd}, spectrum));
  }
  const std::vector<double> real = real_parts(values_of(invert()));
  expect_values(invert({"--real"}), f32, {real.begin(), real.end()});
}

TEST_F(TransformCommand, RoundingErrorIsJudgedInThePrecisionOfTheSpectrum) {
  const Values input = make_spectrum(kOdd, {}, f64);
  expect_values(invert(), f64, input);
  const Values spectrum = edit_spectrum(times({1, 1e-11}));
  expect_values(invert(), cf64, inverse_of({.shape = kOdd, .element = f64}, spectrum));
  make_spectrum(kOdd);
  edit_spectrum(times({1, 1e-7}));
  EXPECT_EQ(invert({"--precision", "f64"}).element, f64);
}

TEST_F(TransformCommand, ASymmetricEditStaysRealThoughItRemovesALargeMean) {
  for (const Words& flags : {Words{}, Words{"--kind", "r2c"}}) {
    Values expected = make_spectrum(kOdd, flags, f32, 1000);
    const auto mean = std::reduce(expected.begin(), expected.end()) / 60.0L;
    for (auto& value : expected) value -= mean;
    // What stays at frequency zero is a rounding error of the mean's size.
    edit_spectrum([](Numbers& values) { values[0] = 5e-8 * kI * values[0]; });
    const StoredArray back = invert();
    EXPECT_EQ(back.element, f32);
    EXPECT_LT(error_of(back, expected), 1000 * 4e-6);
  }
}

TEST_F(TransformCommand, AHalfSpectrumMayChangeWhereverItsMirrorImageIsImplied) {
  for (const Shape& shape : {kOdd, kEven}) {
    const Transform mixed{.shape = shape, .kinds = {Kind::dct2, Kind::c2c, Kind::r2c}, .norm = Norm::ortho};
    make_spectrum(shape, kMixed);
    const std::size_t row = shape.back() / 2 + 1;
    const Values spectrum = edit_spectrum([&](Numbers& values) {
      values[5 * row + 2] *= kI;
      // At [1, 1, 0] and [1, 3, 0], which mirror each other.
      values[5 * row] += kI;
      values[7 * row] -= kI;
    });
    expect_values(invert(), f32, inverse_of(mixed, spectrum));
  }
}

TEST_F(TransformCommand, AHalfSpectrumThatWouldLoseAPartIsRefused) {
  const Transform mixed{.shape = kEven, .kinds = {Kind::dct2, Kind::c2c, Kind::r2c}, .norm = Norm::ortho};
  // [0, 0, 0] is its own mirror image, [1, 1, 0] is one of a pair, and [2, 3, 3] has the highest frequency.
  for (const std::size_t index : {0, 20, 47}) {
    make_spectrum(kEven, kMixed);
    const Values spectrum = edit_spectrum([&](Numbers& values) { values[index] += 1e-3 * kI; });
    expect_refusal("Pass --real", [&] { invert(); });
    expect_values(invert({"--real"}), f32, inverse_of(mixed, spectrum));
  }
}

TEST_F(TransformCommand, AnOddLengthIsNotTakenForAnEvenOne) {
  const Values input = make_spectrum(kOdd, {"--kind", "r2c"});
  on_first_rank([&] {
    const Handle file(H5Fopen((folder / "spectrum.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "H5Fopen");
    const Handle dataset(H5Dopen2(file.id(), "/data", H5P_DEFAULT), "H5Dopen2");
    for (const auto& attribute : read_attributes(dataset, ""))
      check(H5Adelete(dataset.id(), attribute.first.c_str()), "H5Adelete");
  });
  expect_refusal("pass --length 5", [&] { invert({"--kind", "r2c"}); });
  expect_values(invert({"--kind", "r2c", "--length", "5"}), f32, input);
}

TEST_F(TransformCommand, AnUnpairedModeMakesTheInverseComplex) {
  const Transform some = checked({.shape = kOdd, .modes = {3, 2, 5}});
  const Values input = make_spectrum(kOdd, {"--modes", "3x2x5"});
  const Values spectrum = reference_transform(some, Direction::forward, input);
  expect_values(read_stored({folder / "spectrum.h5", "/data"}), cf32, spectrum);
  expect_values(invert(), cf32, inverse_of(some, spectrum));
  EXPECT_THAT(job_script("in.h5", "out.h5", {"--modes", "3x2x5"}), HasSubstr("--modes 3x2x5"));
}

// One part in 10^4 of the values turns imaginary: far more than rounding, and less than the tolerance.
TEST_F(TransformCommand, AnImaginaryPartWithinTheRecordedToleranceIsDropped) {
  make_spectrum(kOdd, {"--tolerance", "1e-3"});
  edit_spectrum(times({1, 1e-4}));
  EXPECT_EQ(invert().element, f32);
  edit_spectrum(times({1, 2e-3}));
  EXPECT_EQ(invert().element, cf32);
  EXPECT_EQ(invert({"--tolerance", "2e-3"}).element, f32);

  make_spectrum(kOdd, {"--kind", "r2c", "--tolerance", "1e-3"});
  edit_spectrum(times({1, 1e-4}));
  EXPECT_EQ(invert().element, f32);
  edit_spectrum(times({1, 1e-2}));
  expect_refusal("Pass --real", [&] { invert(); });
}

TEST_F(TransformCommand, ValuesThatAreNotFiniteAreRefusedByPosition) {
  std::vector<double> values = counting(60);
  values[53] = NAN;
  save(kOdd, values);
  expect_refusal("is NaN, or marked as missing, at [2, 2, 3]", [&] { transform("in.h5", "out.h5"); });
  values[53] = -2.5;
  expect_values(
      transform("in.h5", "out.h5", {"--missing", "-2.5"}), cf32,
      reference_transform(checked({.shape = kOdd}), Direction::forward, {values.begin(), values.end()}));
  values[7] = -1e60;
  save(kOdd, values, H5T_IEEE_F64LE);
  expect_refusal("is infinite in f32 at [0, 1, 2]",
                 [&] { transform("in.h5", "out.h5", {"--precision", "f32", "--missing", "0"}); });
  save(kOdd, std::vector(60, 1e38));
  expect_refusal("too large for f32. Pass --precision f64", [&] { transform("in.h5", "out.h5"); });
}

TEST_F(TransformCommand, HolesNeedAFlagInTheJobAndInItsPlan) {
  make_file("in.h5",
            [](SampleFile& file) { file.declare("/x", H5T_IEEE_F32LE, kOdd, chunks_of({1, 4, 5}).id()); });
  expect_refusal("pass --sparse", [&] { transform("in.h5", "out.h5"); });
  expect_refusal("pass --sparse", [&] { static_cast<void>(job_script("in.h5", "out.h5")); });
  EXPECT_EQ(transform("in.h5", "out.h5", {"--sparse"}).values, Numbers(60));
  EXPECT_THAT(job_script("in.h5", "out.h5", {"--sparse", "--missing", "0.5", "--inverse", "--real"}),
              HasSubstr("--real --sparse --missing 0.5"));
}

TEST_F(TransformCommand, NamesThatWouldMisleadOrLoseAFileAreRefused) {
  save(kOdd, counting(60));
  on_first_rank([&] {
    write_text(folder / "notes", "text");
    write_text(folder / "kept.png", "picture");
    fs::permissions(folder / "kept.png", fs::perms::owner_read);
    fs::copy_file(folder / "in.h5", folder / "results");
  });
  const auto expect_both_refuse = [&](const std::string& out, const std::string& preview,
                                      const std::string& words) {
    const Words flags{"--preview", folder / preview};
    expect_refusal(words, [&] { transform("in.h5", out, flags); });
    expect_refusal(words, [&] { static_cast<void>(job_script("in.h5", out, flags)); });
  };
  for (const char* name : {"out.npy", "out.TIF", "out.png::/data", "out.mat"})
    expect_both_refuse(name, "p.png", "Name it " + (folder / "out.h5").string());
  expect_both_refuse("out.h5", "p.jpg", "would be a PNG file");
  expect_both_refuse("out.h5", "kept.png", "kept.png is write-protected");
  expect_both_refuse("out.h5", "results", "which a preview never replaces");
  expect_both_refuse("notes::/run", "p.png", "notes is not an HDF5 file");
  EXPECT_EQ(transform("in.h5", "run.001").shape, kOdd);
}

TEST_F(TransformCommand, AResultThatTurnsComplexStillSparesTheRestOfItsFile) {
  make_file("back.h5", [](SampleFile& file) { file.add("/other", {2}); });
  make_spectrum(kOdd);
  const Values spectrum = edit_spectrum(times(kI));
  expect_values(invert({"--preview", folder / "back.png"}), cf32, inverse_of({.shape = kOdd}, spectrum));
  EXPECT_EQ(read_stored({folder / "back.h5", "/other"}).values, (Numbers{0, 1}));
}

TEST_F(TransformCommand, TheSpectraOfTheReleaseComeBack) {
  Values input;
  for (int i = 0; i < 60; ++i) input.emplace_back(i * i % 17);
  for (const char* name : {"spectrum-c2c.h5", "spectrum-r2c.h5"}) {
    const StoredArray back = transform(kRelease / name, "back.h5", {"--inverse"});
    ASSERT_EQ(back.shape, kOdd);
    expect_values(back, f32, input);
  }
}

// Its c2c axis has an unpaired mode, which is no reason to refuse it. An edit of a paired one is.
TEST_F(TransformCommand, TheReleasedSpectrumWithModesIsPadded) {
  Values input;
  for (int i = 0; i < 60; ++i) input.emplace_back(i * i % 17);
  const Transform some = checked({kOdd, {Kind::dct2, Kind::c2c, Kind::r2c}, f32, Norm::ortho, {3, 2, 3}});
  on_first_rank(
      [&] { fs::copy_file(fs::path(WEFTFFT_STORED) / "spectrum-2" / "modes.h5", folder / "spectrum.h5"); });
  const StoredArray back = invert();
  ASSERT_EQ(back.shape, kOdd);
  expect_values(back, f32, inverse_of(some, reference_transform(some, Direction::forward, input)));
  edit_spectrum([](Numbers& values) { values[0] += kI; });
  expect_refusal("Pass --real", [&] { invert(); });
}

// What is kept is then rounding error, which has no symmetry.
TEST_F(TransformCommand, ModesThatDropTheWholeSignalComeBackReal) {
  const Shape shape{20, 18, 5};
  std::vector<double> wave;
  for (int z = 0; z < 20; ++z) {
    for (int y = 0; y < 18; ++y)
      wave.insert(wave.end(), 5, std::cos(2 * std::numbers::pi * (9.0 * z / 20 + y / 18.0) + 0.3));
  }
  save(shape, wave);
  for (const char* kind : {"c2c", "r2c"}) {
    transform("in.h5", "spectrum.h5", {"--kind", kind, "--modes", "13x11x3"});
    const StoredArray back = invert();
    EXPECT_EQ(back.element, f32);
    for (const auto& value : back.values) ASSERT_LT(std::abs(value), 1e-6);
  }
  edit_spectrum([](Numbers& values) { values[0] += kI; });
  expect_refusal("Pass --real", [&] { invert(); });
}

TEST_F(TransformCommand, TheSlicesOfTheReleaseOpen) {
  const Attributes expected{{"reconstruction_format", Index{1}},
                            {"program", "weftfft 0.1.0"},
                            {"units", "1/pixel"},
                            {"slices", Shape{1, 2}},
                            {"center", 7.5},
                            {"center_source", "given"},
                            {"window", "none"},
                            {"paganin", 100.0},
                            {"energy", 30.0},
                            {"distance", 0.05},
                            {"pixel_size", 1.5e-6},
                            {"data", "/data/scan.nx::/entry/instrument/detector/data"},
                            {"keys", "/data/scan.nx::/entry/instrument/detector/image_key"},
                            {"angles", "/data/scan.nx::/entry/sample/rotation_angle"},
                            {"scan_shape", Shape{24, 3, 16}},
                            {"flat_count", Index{1}},
                            {"dark_count", Index{1}},
                            {"first_angle", 0.0},
                            {"last_angle", 172.5}};
  EXPECT_EQ(DatasetReader(comm, {kRelease / "slices.h5"}).attributes(""), expected);

  // The sum and the two values are as h5py reads them.
  EXPECT_NEAR(transform(kRelease / "slices.h5", "spectrum.h5").values[0].real(), 15.55185991, 4e-5);
  const StoredArray back = invert();
  ASSERT_EQ(back.shape, (Shape{2, 16, 16}));
  EXPECT_NEAR(back.values[8 * 16 + 8].real(), 0.05246375501, 3e-7);
  EXPECT_NEAR(back.values[256 + 5 * 16 + 9].real(), 0.05916593224, 3e-7);
}

TEST_F(TransformCommand, TheScaledSlicesOfTheReleaseOpen) {
  const fs::path file = kRelease.parent_path() / "reconstruction-2/slices.h5";
  const Attributes attributes = DatasetReader(comm, {file}).attributes("");
  EXPECT_EQ(attributes.at("reconstruction_format"), Attribute(Index{2}));
  EXPECT_EQ(attributes.at("units"), Attribute("1/cm"));
  // The sum of the scaled values, as h5py reads them.
  EXPECT_NEAR(transform(file, "spectrum.h5").values[0].real(), 61823.928, 0.2);
}

}  // namespace
}  // namespace weft::cli
