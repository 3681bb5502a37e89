#include "io/reader.hpp"

#include <sys/resource.h>

#include <fstream>

#include "core/element.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;
using testing::ElementsAre;

class Reader : public SharedFolderTest {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override {
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    SharedFolderTest::TearDown();
  }

  DatasetReader open(const std::string& text) { return {comm, parse_location((folder / text).string())}; }

  // The real and imaginary parts in turn.
  template <class Real = double>
  static std::vector<Real> read(const DatasetReader& reader, const Box& box, Element element = f64,
                                Bytes piece_bytes = kPieceBytes) {
    std::vector<Real> values(box.size() * bytes_of(element) / sizeof(Real), -1);
    const auto keep = [&](const Piece& piece, std::span<const std::byte> bytes) {
      EXPECT_LE(std::ssize(bytes), piece_bytes);
      std::ranges::copy(bytes,
                        std::as_writable_bytes(std::span(values)).begin() + piece.first * bytes_of(element));
    };
    reader.read(box, element, keep, piece_bytes);
    return values;
  }

  std::vector<double> read_all(const std::string& text, Element element = f64) {
    const DatasetReader reader = open(text);
    return read(reader, whole(reader.shape()), element);
  }

  void expect_refusal(const std::string& text, const std::string& words) {
    expect_error<UsageError>(words, [&] { open(text); });
  }
};

TEST_F(Reader, GivesEachRankItsBoxInOneToEightDimensions) {
  for (Shape shape{7}; shape.size() <= 8; shape.push_back(shape.size() % 2 == 0 ? 3 : 2)) {
    make_file("a.h5", [&](SampleFile& file) { file.add("/x", shape); });
    const DatasetReader reader = open("a.h5");
    EXPECT_EQ(reader.shape(), shape);
    // With three ranks, an axis of 2 leaves one of them an empty box.
    const Box box = my_slice(shape, static_cast<int>(shape.size()) - 1);
    EXPECT_EQ(read(reader, box, f64, 400), positions_of(box, shape));
  }
}

TEST_F(Reader, TakesUnevenNumbersOfPieces) {
  const Shape shape{4, 5, 11};
  make_file("a.h5", [&](SampleFile& file) {
    file.add("/plain", shape);
    file.add("/gzip", H5T_STD_U16BE, shape, counting(220), gzip_chunks({3, 2, 4}).id());
  });
  const Box box = my_slice(shape, 0);
  for (const char* text : {"a.h5::/plain", "a.h5::/gzip"}) {
    const std::vector<float> values = read<float>(open(text), box, f32, 32);
    EXPECT_EQ(std::vector<double>(values.begin(), values.end()), positions_of(box, shape));
  }
}

TEST_F(Reader, ConvertsEveryTypeOfNumber) {
  const Handle half(H5Tcopy(H5T_IEEE_F32LE));
  check(H5Tset_fields(half.id(), 15, 10, 5, 0, 10));
  check(H5Tset_size(half.id(), 2));
  check(H5Tset_ebias(half.id(), 15));
  const std::vector<std::pair<hid_t, Element>> types{
      {H5T_STD_I8LE, f32},   {H5T_STD_U8BE, f32},   {H5T_STD_I16BE, f32},      {H5T_STD_U16LE, f32},
      {H5T_STD_I32BE, f64},  {H5T_STD_U32LE, f64},  {H5T_STD_I64LE, f64},      {H5T_STD_U64BE, f64},
      {H5T_IEEE_F32BE, f32}, {H5T_IEEE_F64BE, f64}, {H5T_NATIVE_LDOUBLE, f64}, {half.id(), f32}};
  for (const auto& type : types) {
    make_file("a.h5", [&](SampleFile& file) { file.add("/x", type.first, {3}, {1, 0, 127}); });
    EXPECT_EQ(open("a.h5").numbers().precision, type.second);
    EXPECT_THAT(read_all("a.h5"), ElementsAre(1, 0, 127));
    std::vector<float> values(3);
    open("a.h5").read_alone(whole({3}), values);
    EXPECT_THAT(values, ElementsAre(1, 0, 127));
  }
}

TEST_F(Reader, KnowsComplexNumbersByTheirMembers) {
  make_file("a.h5", [](SampleFile& file) {
    file.add_pairs("/h5py", "r", "i", H5T_IEEE_F32BE, {1, 2, 3, 4});
    file.add_pairs("/matlab", "real", "imag", H5T_IEEE_F64LE, {1, 2, 3, 4});
    file.add_pairs("/capitals", "Re", "IM", H5T_STD_I16LE, {1, 2, 3, 4});
    file.add_pairs("/reversed", "imag", "real", H5T_IEEE_F32LE, {2, 1, 4, 3});
    file.add_pairs("/points", "x", "y", H5T_IEEE_F32LE, {1, 2, 3, 4});
  });
  for (const std::string name : {"h5py", "matlab", "capitals", "reversed"}) {
    EXPECT_THAT(read_all("a.h5::" + name, cf64), ElementsAre(1, 2, 3, 4)) << name;
  }
  expect_refusal("a.h5::/points", "a.h5::/points holds records");
  expect_error<UsageError>("do not fit f64", [&] { read_all("a.h5::/h5py"); });
}

TEST_F(Reader, ReadsRealNumbersAsComplex) {
  make_file("a.h5", [](SampleFile& file) { file.add("/x", H5T_STD_I16LE, {3}, {-1, 2, 3}); });
  EXPECT_THAT(read_all("a.h5", cf64), ElementsAre(-1, 0, 2, 0, 3, 0));
  EXPECT_THAT(read<float>(open("a.h5"), whole({3}), cf32, 16), ElementsAre(-1, 0, 2, 0, 3, 0));
}

TEST_F(Reader, ReadsWhatH5pyWrote) {
  const fs::path file = data_folder() / "compound-dtype-complex.h5";
  if (!fs::exists(file)) GTEST_SKIP() << file << " is absent";
  // The first value of each dataset, as h5py reads it.
  const std::vector<double> little = read_all(file.string() + "::<c16", cf64);
  const std::vector<double> big = read_all(file.string() + "::>c16", cf64);
  EXPECT_NEAR(std::abs(std::complex(little[0], little[1]) - std::complex(0.029899, 0.412227)), 0, 1e-6);
  EXPECT_NEAR(std::abs(std::complex(big[0], big[1]) - std::complex(0.725171, 0.837819)), 0, 1e-6);
}

TEST_F(Reader, TakesAnyFileName) {
  const fs::path deep = fs::path(std::string(200, 'a')) / std::string(200, 'b');
  on_first_rank([&] { fs::create_directories(folder / deep); });
  for (const fs::path& name :
       {fs::path("é t é.h5"), fs::path("12:30.h5"), deep / "a.h5", fs::path(std::string(250, 'c') + ".h5")}) {
    make_file(name, [](SampleFile& file) { file.add("/données brutes", {3}); });
    EXPECT_THAT(read_all(name), ElementsAre(0, 1, 2));
  }
}

TEST_F(Reader, FollowsLinksAndNamesBrokenOnes) {
  make_file("far.h5", [](SampleFile& file) { file.add("/group/x", {3}); });
  make_file("a.h5", [](SampleFile& file) {
    file.add_external_link("/entry", {"far.h5", "/group"});
    file.add_soft_link("/soft", "/entry/x");
    file.add_soft_link("/loop/root", "/");
    file.add_soft_link("/dangling", "/nowhere");
    file.add_external_link("/lost", {"lost.h5", "/y"});
  });
  for (const char* text : {"a.h5::/soft", "a.h5::/entry/x"})
    EXPECT_THAT(read_all(text), ElementsAre(0, 1, 2));
  const DatasetReader reader = open("a.h5::/soft");
  on_first_rank([&] { EXPECT_THAT(reader.files(), ElementsAre(folder / "a.h5", folder / "far.h5")); });
  expect_refusal("a.h5::/dangling", "is a link to /nowhere");
  expect_refusal("a.h5::/lost/z", "is a link to lost.h5::/y");
}

TEST_F(Reader, RefusesByNameWhatIsNoArrayOfNumbers) {
  make_file("a.h5", [](SampleFile& file) {
    file.add("/group/x", {2});
    file.declare("/words", H5T_C_S1, {4});
    file.declare("/scalar", H5T_IEEE_F32LE, {});
    file.declare("/empty", H5T_IEEE_F32LE, {3, 0});
    file.add("/nine", Shape(9, 1));
  });
  expect_refusal("a.h5::/words", "a.h5::/words holds strings");
  expect_refusal("a.h5::/scalar", "a.h5::/scalar is a scalar");
  expect_refusal("a.h5::/empty", "a.h5::/empty is empty");
  expect_refusal("a.h5::/nine", "a.h5::/nine has 9 axes");
  expect_refusal("a.h5::/group", "There is no dataset /group");
  expect_refusal("a.h5::/group/x/y", "/group/x  2");
}

TEST_F(Reader, RefusesWhatIsNoWholeFile) {
  make_file("cut.h5", [](SampleFile& file) { file.add("/x", {1000}); });
  on_first_rank([&] {
    fs::resize_file(folder / "cut.h5", fs::file_size(folder / "cut.h5") - 8);
    write_text(folder / "notes.txt", "words");
  });
  expect_refusal("cut.h5", "cut.h5: truncated file");
  expect_refusal("notes.txt", "notes.txt is not an HDF5 file");
  expect_refusal("absent.h5::/x", "absent.h5: No such file");
  expect_refusal(".", "a folder with no TIFF files");
  expect_refusal("/dev/null", "not a regular file");
}

TEST_F(Reader, NamesTheRankThatCannotOpenTheFile) {
  if (comm.size() == 1) GTEST_SKIP() << "needs several ranks";
  make_file("a.h5", [](SampleFile& file) { file.add("/x", {2}); });
  expect_refusal(is_last_rank() ? "elsewhere.h5" : "a.h5",
                 fmt::format("On rank {}: Cannot open", comm.size() - 1));
}

TEST_F(Reader, NamesAMissingFilter) {
  make_file("a.h5", [](SampleFile& file) {
    constexpr H5Z_filter_t kReservedForTests = 300;
    const Handle creation = gzip_chunks({2});
    check(H5Pset_filter(creation.id(), kReservedForTests, H5Z_FLAG_OPTIONAL, 0, nullptr));
    file.declare("/x", H5T_IEEE_F32LE, {4}, creation.id());
  });
  expect_refusal("a.h5", "needs the HDF5 filter 300");
}

bool has_filter(H5Z_filter_t filter) {
  hdf5::silence();
  return H5Zfilter_avail(filter) > 0;
}

bool finds_plugin(H5Z_filter_t filter) {
  if (fs::exists(WEFTFFT_SERIAL_PLUGINS)) check(H5PLprepend(WEFTFFT_SERIAL_PLUGINS));
  return has_filter(filter);
}

TEST_F(Reader, ReadsBloscOnceItsPluginIsOnThePath) {
  const fs::path file = data_folder() / "blosc.h5";
  if (!fs::exists(file)) GTEST_SKIP() << file << " is absent";
  constexpr H5Z_filter_t kBlosc = 32001;
  if (!has_filter(kBlosc)) expect_refusal(file, "filter 32001 (blosc)");
  if (!finds_plugin(kBlosc)) GTEST_SKIP() << "the Blosc plugin is absent";
  EXPECT_TRUE(read_all(file) == counting(1'000'000));
}

TEST_F(Reader, UnpacksWithAFilterPlugin) {
  constexpr H5Z_filter_t kBzip2 = 307;
  if (!finds_plugin(kBzip2)) GTEST_SKIP() << "the bzip2 plugin is absent";
  make_file("a.h5", [&](SampleFile& file) {
    const Handle creation = chunks_of({1, 1000});
    check(H5Pset_filter(creation.id(), kBzip2, H5Z_FLAG_MANDATORY, 0, nullptr));
    file.add("/x", H5T_STD_U16LE, {3, 1000}, counting(3000), creation.id());
  });
  EXPECT_EQ(read_all("a.h5"), counting(3000));
}

TEST_F(Reader, LeavesItsFolderAsItWas) {
  make_file("a.h5", [](SampleFile& file) { file.add("/x", {3}); });
  constexpr fs::perms kWriting = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  on_first_rank([&] {
    for (const fs::path& path : {folder / "a.h5", folder})
      fs::permissions(path, kWriting, fs::perm_options::remove);
  });
  // Permissions do not bind root, but a write would show in the times.
  const auto times = [&] {
    return std::pair(fs::last_write_time(folder), fs::last_write_time(folder / "a.h5"));
  };
  const auto before = times();
  EXPECT_THAT(read_all("a.h5"), ElementsAre(0, 1, 2));
  EXPECT_EQ(times(), before);
  on_first_rank([&] { fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add); });
}

TEST_F(Reader, ADamagedChunkFailsOnAllRanks) {
  make_file("a.h5", [](SampleFile& file) {
    file.add("/x", H5T_IEEE_F32LE, {3, 1000}, counting(3000), gzip_chunks({1, 1000}).id());
  });
  on_first_rank(
      [&] { std::fstream(folder / "a.h5").seekp(-100, std::ios::end) << "damage to the last chunk"; });
  expect_error<IoError>("a.h5::/x: inflate", [&] { read(open("a.h5"), my_slice({3, 1000}, 0)); });
}

TEST_F(Reader, AFailingSinkFailsOnAllRanks) {
  make_file("a.h5", [](SampleFile& file) { file.add("/x", {30}); });
  const auto sink = [&](const Piece& piece, std::span<const std::byte>) {
    if (is_last_rank() && piece.first > 0) throw DeviceError("lost");
  };
  expect_error<DeviceError>("lost", [&] { open("a.h5").read(my_slice({30}, 0), f32, sink, 8); });
  expect_error<UsageError>("does not lie within",
                           [&] { read(open("a.h5"), whole({is_last_rank() ? 31 : 30})); });
}

TEST_F(Reader, AVirtualDatasetNeedsAllItsSources) {
  make_file("one.h5", [](SampleFile& file) { file.add("/x", {1, 2}); });
  make_file("a.h5", [](SampleFile& file) {
    file.add("/own", H5T_IEEE_F32LE, {1, 2}, {8, 9});
    file.add_virtual("/whole", {{"one.h5", "/x"}, {".", "/own"}, {"/moved/since/one.h5", "/x"}}, 1, 2);
    file.add_virtual("/no_file", {{"one.h5", "/x"}, {"two.h5", "/x"}}, 1, 2);
    file.add_virtual("/no_dataset", {{"one.h5", "/y"}}, 1, 2);
    file.add_virtual("/short", {{"one.h5", "/x"}}, 2, 2);
    file.add_virtual("/nested", {{".", "/no_file"}}, 2, 2);
    file.add_virtual("/circle", {{".", "/circle"}}, 1, 2);
  });
  EXPECT_THAT(read_all("a.h5::/whole"), ElementsAre(0, 1, 8, 9, 0, 1));
  expect_refusal("a.h5::/no_file", "two.h5: No such file");
  expect_refusal("a.h5::/no_dataset", "There is no dataset /y");
  expect_refusal("a.h5::/short", "one.h5::/x has the shape 1x2");
  expect_refusal("a.h5::/nested", "two.h5: No such file");
  expect_refusal("a.h5::/circle", "lead back to each other");
}

TEST_F(Reader, AVirtualDatasetMayHaveMoreSourcesThanMayBeOpen) {
  constexpr Index kSources = 100;
  std::vector<Location> sources;
  for (Index i = 0; i < kSources; ++i) {
    sources.push_back({fmt::format("{}.h5", i), "/x"});
    make_file(sources.back().file, [](SampleFile& file) { file.add("/x", H5T_IEEE_F32LE, {1, 1}, {7}); });
  }
  make_file("a.h5", [&](SampleFile& file) { file.add_virtual("/x", sources, 1, 1); });
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit lowered{kSources, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &lowered), 0);
  EXPECT_THAT(read_all("a.h5"), testing::Each(7));
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

TEST_F(Reader, ANumberedSeriesMayHaveNoGap) {
  for (const char* name : {"0.h5", "1.h5", "2.h5"})
    make_file(name, [](SampleFile& file) { file.add("/x", {2}); });
  make_file("a.h5", [](SampleFile& file) {
    const hsize_t zero = 0;
    const hsize_t two = 2;
    const hsize_t endless = H5S_UNLIMITED;
    const Handle space(H5Screate_simple(1, &zero, &endless));
    check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, &zero, &two, &endless, &two));
    const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
    check(H5Pset_virtual(creation.id(), space.id(), "%b.h5", "/x", hdf5::space_of(Shape{2}).id()));
    Handle(H5Dcreate2(file.id(), "/x", H5T_IEEE_F32LE, space.id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT))
        .close();
  });
  EXPECT_THAT(read_all("a.h5"), ElementsAre(0, 1, 0, 1, 0, 1));
  on_first_rank([&] { fs::remove(folder / "1.h5"); });
  expect_refusal("a.h5", "1.h5: No such file");
}

TEST_F(Reader, ChoosesNothingFromADamagedFile) {
  H5O_info_t scan{};
  make_file("a.h5", [&](SampleFile& file) {
    file.add("/angles", {5});
    check(H5Oget_info2(file.declare("/scan", H5T_IEEE_F32LE, {5, 5}).id(), &scan, H5O_INFO_BASIC));
  });
  on_first_rank(
      [&] { std::fstream(folder / "a.h5").seekp(static_cast<std::streamoff>(scan.addr)) << "damage"; });
  expect_refusal("a.h5", "a.h5::/scan: bad object header");
  expect_refusal("a.h5::/scan", "a.h5::/scan: bad object header");
  EXPECT_THAT(read_all("a.h5::/angles"), ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Reader, ValuesInAPlainFileMustAllBeThere) {
  make_file("a.h5", [&](SampleFile& file) {
    const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
    check(H5Pset_external(creation.id(), (folder / "x.raw").c_str(), 0, H5F_UNLIMITED));
    file.add("/x", H5T_IEEE_F32LE, {3}, counting(3), creation.id());
  });
  EXPECT_THAT(read_all("a.h5"), ElementsAre(0, 1, 2));
  on_first_rank([&] { fs::resize_file(folder / "x.raw", 8); });
  expect_refusal("a.h5", "x.raw, which is missing or truncated");
}

}  // namespace
}  // namespace weft
