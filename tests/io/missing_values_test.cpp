#include <cmath>

#include "io/reader.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

// Holes, and the attributes by which netCDF packs values and marks the missing ones.
namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;
using testing::ElementsAre;
using testing::IsNan;

class MissingValues : public SharedFolderTest {
 protected:
  DatasetReader open(const std::string& dataset, const ReaderOptions& options = {.holes = Holes::refused}) {
    return {comm, {folder / "a.h5", dataset}, options};
  }
  void expect_refusal(const std::string& dataset, const std::string& words) {
    expect_error<UsageError>(words, [&] { open(dataset); });
  }

  // Reads in pieces of two complex numbers, and expects the same from `read_alone`.
  static std::vector<double> values_of(const DatasetReader& reader) {
    const Box box = whole(reader.shape());
    std::vector<std::complex<double>> numbers(box.size());
    const auto keep = [&](const Piece& piece, std::span<const std::byte> bytes) {
      std::ranges::copy(bytes, std::as_writable_bytes(std::span(numbers).subspan(piece.first)).begin());
    };
    reader.read(box, cf64, keep, 32);
    std::vector<float> floats(box.size(), -7);
    reader.read_alone(box, floats);
    std::vector<double> values;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      values.push_back(numbers[i].real());
      EXPECT_EQ(numbers[i].imag(), 0);
      EXPECT_THAT(floats[i], testing::NanSensitiveFloatEq(static_cast<float>(values[i])));
    }
    return values;
  }

  void make_packed(hid_t type, const std::vector<double>& stored, const Attributes& attributes) {
    make_file("a.h5", [&](SampleFile& file) {
      file.add("/x", type, {std::ssize(stored)}, stored);
      write_attributes(Handle(H5Dopen2(file.id(), "/x", H5P_DEFAULT)), attributes);
    });
  }
};

/// `count` indices of a line, `stride` apart.
struct Range {
  hsize_t start;
  hsize_t count;
  hsize_t stride = 1;
};

Handle selection(hsize_t length, const Range& range) {
  const hsize_t unlimited = H5S_UNLIMITED;
  Handle space(H5Screate_simple(1, &length, &unlimited));
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, &range.start, &range.stride, &range.count, nullptr));
  return space;
}

struct Mapping {
  Range target;
  std::string source;
  Range origin;
};

void add_view(SampleFile& file, const std::string& path, hsize_t length,
              const std::vector<Mapping>& mappings) {
  const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
  for (const Mapping& mapping : mappings) {
    check(H5Pset_virtual(creation.id(), selection(length, mapping.target).id(), ".", mapping.source.c_str(),
                         selection(length, mapping.origin).id()));
  }
  Handle(H5Dcreate2(file.id(), path.c_str(), H5T_IEEE_F32LE, selection(length, {0, 1}).id(), H5P_DEFAULT,
                    creation.id(), H5P_DEFAULT))
      .close();
}

// Writes ones to the boxes, and leaves the other chunks with no fill value.
void add_in_part(SampleFile& file, const Shape& shape, const Shape& chunk, const std::vector<Box>& boxes) {
  const Handle creation = chunks_of(chunk);
  check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER));
  const Handle dataset = file.declare("/x", H5T_IEEE_F32LE, shape, creation.id());
  for (const Box& box : boxes) {
    check(H5Dwrite(dataset.id(), H5T_NATIVE_FLOAT, hdf5::space_of(box.shape).id(),
                   hdf5::selection_of(dataset, box).id(), H5P_DEFAULT, std::vector(box.size(), 1.0F).data()));
  }
}

TEST_F(MissingValues, TheFirstUnwrittenChunkIsNamed) {
  make_file("a.h5",
            [](SampleFile& file) { add_in_part(file, {3, 3}, {2, 2}, {whole({2, 3}), {{2, 2}, {1, 1}}}); });
  expect_refusal("/x", "Only 3 of the 4 chunks");
  expect_refusal("/x", "gap starts at [2, 0]");
  EXPECT_THAT(values_of(open("/x", {.holes = Holes::allowed})), ElementsAre(1, 1, 1, 1, 1, 1, 0, 0, 1));
}

TEST_F(MissingValues, AViewNeedsOnlyTheChunksThatItTakes) {
  make_file("a.h5", [](SampleFile& file) {
    add_in_part(file, {8}, {2}, {whole({4})});
    add_view(file, "/written", 4, {{{0, 4}, "/x", {0, 4}}});
    add_view(file, "/beyond", 5, {{{0, 5}, "/x", {0, 5}}});
  });
  EXPECT_THAT(values_of(open("/written")), ElementsAre(1, 1, 1, 1));
  expect_refusal("/beyond", "a.h5::/x were written. The first gap starts at [4]");
}

TEST_F(MissingValues, TheFirstUnmappedValueIsNamed) {
  make_file("a.h5", [](SampleFile& file) {
    file.add("/three", {3});
    file.add("/one", {1});
    add_view(file, "/woven", 6, {{{0, 3, 2}, "/three", {0, 3}}, {{1, 3, 2}, "/three", {0, 3}}});
    add_view(file, "/overlapping", 6, {{{0, 3}, "/three", {0, 3}}, {{2, 3}, "/three", {0, 3}}});
    const Range all{0, H5S_UNLIMITED};
    const Range even{0, H5S_UNLIMITED, 2};
    const Range odd{1, H5S_UNLIMITED, 2};
    add_view(file, "/growing", 6, {{even, "/three", all}, {odd, "/three", all}});
    add_view(file, "/lagging", 6, {{even, "/three", all}, {odd, "/one", all}});
  });
  for (const char* name : {"/woven", "/growing"})
    EXPECT_THAT(values_of(open(name)), ElementsAre(0, 0, 1, 1, 2, 2));
  expect_refusal("/overlapping", "only 5 of its 6 values. The first gap starts at [5]");
  expect_refusal("/lagging", "only 4 of its 5 values. The first gap starts at [3]");
  EXPECT_THAT(values_of(open("/overlapping", {.holes = Holes::allowed})), ElementsAre(0, 1, 0, 1, 2, 0));
}

TEST_F(MissingValues, PackedIntegersAreScaledAndShifted) {
  make_packed(H5T_STD_I16BE, {-4, 0, 6}, {{"scale_factor", 0.25}, {"add_offset", 273.0}});
  EXPECT_EQ(open("/x").numbers().precision, f64);
  EXPECT_THAT(values_of(open("/x")), ElementsAre(272, 273, 274.5));
  make_packed(H5T_STD_U16LE, {1, 60000}, {{"scale_factor", Shape{2}}});
  EXPECT_THAT(values_of(open("/x")), ElementsAre(2, 120000));
  make_packed(H5T_STD_U16LE, {1}, {{"scale_factor", 1.0}, {"add_offset", 0.0}});
  EXPECT_EQ(open("/x").numbers().precision, f32);
  for (const Attribute& scale : {Attribute("large"), Attribute(Shape{1, 2}), Attribute(double{NAN})}) {
    make_packed(H5T_STD_U16LE, {1}, {{"scale_factor", scale}});
    expect_refusal("/x", "scale_factor of");
  }
}

TEST_F(MissingValues, MarksApplyToTheStoredNumbers) {
  make_packed(H5T_STD_I8LE, {-1, -2, 5, 6, 3},
              {{"_Unsigned", "true"},
               {"_FillValue", Index{-1}},
               {"missing_value", Shape{6, 7}},
               {"scale_factor", 2.0}});
  EXPECT_THAT(values_of(open("/x")), ElementsAre(IsNan(), 508, 10, IsNan(), 6));
  EXPECT_THAT(values_of(open("/x", {.missing_value = -3})), ElementsAre(-3, 508, 10, -3, 6));
  make_packed(H5T_IEEE_F32LE, {1e20, 2, NAN}, {{"missing_value", 1e20}});
  EXPECT_THAT(values_of(open("/x", {.missing_value = 0})), ElementsAre(0, 2, 0));
}

TEST_F(MissingValues, TheDefaultFillOfNetcdfIsMissingToo) {
  make_file("a.h5", [](SampleFile& file) {
    for (const double fill : {9.9692099683868690e+36, 5.0}) {
      const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
      check(H5Pset_fill_value(creation.id(), H5T_NATIVE_DOUBLE, &fill));
      file.add(fill == 5 ? "/plain" : "/netcdf", H5T_IEEE_F32LE, {2}, {1, fill}, creation.id());
    }
  });
  EXPECT_THAT(values_of(open("/netcdf")), ElementsAre(1, IsNan()));
  EXPECT_THAT(values_of(open("/plain")), ElementsAre(1, 5));
}

}  // namespace
}  // namespace weft
