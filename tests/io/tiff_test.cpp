#include <fcntl.h>

#include <fstream>

#include "io/frame_files.hpp"
#include "io/reader.hpp"
#include "io/tiff_layout.hpp"
#include "io/tiff_pages.hpp"
#include "io/tiff_writer.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

// The tests of the Python package compare with tifffile.
namespace weft {
namespace {

using Tiff = SharedFolderTest;

TEST_F(Tiff, RowsFromAllRanksComeBackInAnyBoxes) {
  for (const std::string name : {"stack.tif", "slices", "small.tif"}) {
    const NewDataset volume{.shape = {12, 7, 9}, .is_uint16 = name == "small.tif"};
    TiffWriter writer(comm, {folder / name}, volume, name == "slices" ? std::optional(99'995) : std::nullopt);
    const std::vector<double> mine = positions_of(my_slice(volume.shape, 1), volume.shape);
    writer.values().write(my_slice(volume.shape, 1), std::vector<float>(mine.begin(), mine.end()));
    writer.close();
    writer.commit();

    const DatasetReader reader(comm, {folder / name});
    ASSERT_EQ(reader.shape(), volume.shape);
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<double> found;
      reader.read(my_slice(volume.shape, axis), f64,
                  [&](const Piece& piece, std::span<const std::byte> bytes) {
                    const auto* values = reinterpret_cast<const double*>(bytes.data());
                    found.insert(found.end(), values, values + piece.box.size());
                  });
      EXPECT_EQ(found, positions_of(my_slice(volume.shape, axis), volume.shape)) << name << axis;
    }
  }
}

TEST_F(Tiff, AFolderThatIsNotCommittedVanishes) {
  {
    const NewDataset volume{.shape = {3, 2, 2}};
    const TiffWriter writer(comm, {folder / "slices"}, volume, 0);
    on_first_rank([&] { EXPECT_EQ(partial_files_in(folder).size(), 1); });
  }
  on_first_rank([&] { EXPECT_TRUE(std::filesystem::is_empty(folder)); });
}

// The values are holes, so it takes no room.
TEST_F(Tiff, BecomesBigPast4GiB) {
  on_first_rank([&] {
    for (const Index slices : {255, 256}) {
      const std::string path = folder / std::to_string(slices);
      const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRWXU));
      write_tiff_tags(file, path, {.shape = {slices, 2048, 2048}}, slices);
      const TiffFile tiff(path);
      EXPECT_EQ(TIFFIsBigTIFF(tiff.get()) != 0, slices == 256);
      EXPECT_EQ(std::ssize(pages_of(tiff)), slices);
      EXPECT_EQ(TIFFGetStrileOffset(tiff.get(), 0), kTiffValues + (slices - 1) * 16_MiB);
    }
  });
}

TEST_F(Tiff, SeriesAreNumberedInManyWays) {
  on_first_rank([&] {
    const auto series = [&](const std::string& pattern, const std::vector<std::string>& names) {
      for (const std::string& name : names) std::ofstream(folder / name).put(' ');
      std::vector<std::string> found;
      for (const auto& file : frame_files(folder / pattern)) found.push_back(file.filename());
      EXPECT_EQ(found, names);
    };
    series("a*", {"a7_9.tif", "a7_10.tif", "a7_11.TIFF"});
    series("b*.tif", {"b1_90.5deg.tif", "b2_0.25deg.tif"});
    series("c*.tif", {"c0.tif", "c10.tif", "c20.tif"});
    series("d*.tif", {"d1000.tif", "d1033.tif", "d1067.tif"});
    expect_error<UsageError>("numbered 30 is missing", [&] { series("c*.tif", {"c40.tif"}); });
    expect_error<UsageError>("not of one numbered series", [&] { series("a*", {"a8_9.tif"}); });
    expect_error<UsageError>("No TIFF file matches", [&] { series("e*.tif", {}); });
  });
}

}  // namespace
}  // namespace weft
