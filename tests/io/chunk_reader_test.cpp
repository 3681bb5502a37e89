#include <fstream>

#include "core/arithmetic.hpp"
#include "io/frames.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

class StoredFrames : public SharedFolderTest {
 protected:
  Frames open(const std::string& name) {
    return Frames(std::make_shared<const DatasetReader>(comm, Location{folder / name, "/data"},
                                                        ReaderOptions{.cache_bytes = 0, .has_frames = true}));
  }

  /// Each value is its position.
  void expect_positions(const Frames& frames, Interval some, FrameRows rows) const {
    std::vector<float> expected;
    for (Index i = 0; i < some.count * rows.count * shape[2]; ++i) {
      const Index line = i / shape[2];
      const Index row = (some.first + line / rows.count) * shape[1] + rows.at(line % rows.count);
      expected.push_back(static_cast<float>(row * shape[2] + i % shape[2]));
    }
    std::vector<float> values(expected.size());
    frames.read(some, rows, values);
    EXPECT_EQ(values, expected);
    if (!frames.has_counts()) return;
    std::vector<std::uint16_t> counts(expected.size());
    frames.read(some, rows, counts);
    EXPECT_TRUE(std::ranges::equal(counts, expected));
  }

  const Shape shape{11, 14, 9};
};

TEST_F(StoredFrames, AreTheSameInAnyChunksUnderAnyFiltersAndWithAnyRoom) {
  Dice dice(1);
  for (int trial = 0; trial < 48; ++trial) {
    SCOPED_TRACE(trial);
    const hid_t type =
        std::array{H5T_STD_U16LE, H5T_IEEE_F32LE, H5T_STD_I16BE, H5T_IEEE_F32BE}.at(trial / 6 % 4);
    const std::array<hsize_t, 3> chunk{static_cast<hsize_t>(dice.between(1, 11)),
                                       static_cast<hsize_t>(dice.between(1, 14)),
                                       static_cast<hsize_t>(dice.between(1, 9))};
    const hdf5::Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
    if (trial % 6 > 0) hdf5::check(H5Pset_chunk(creation.id(), 3, chunk.data()));
    if (trial % 6 > 2) hdf5::check(H5Pset_shuffle(creation.id()));
    if (trial % 6 > 1 && trial % 6 < 5) hdf5::check(H5Pset_deflate(creation.id(), 1));
    if (trial % 6 == 4) hdf5::check(H5Pset_fletcher32(creation.id()));
    make_file("a.h5", [&](SampleFile& file) {
      file.add("/data", type, shape, counting(product(shape)), creation.id());
    });
    const Frames frames = open("a.h5");
    EXPECT_EQ(frames.is_packed(), trial % 6 > 1);
    for (int read = 0; read < 6; ++read) {
      if (read % 3 == 1)
        frames.read_ahead({dice.between(0, 6), dice.between(1, 8)}, read == 1 ? 1_GiB : 300, 1);
      const Index first = dice.between(0, 10);
      const Index top = dice.between(0, 13);
      const Index step = dice.between(1, 4);
      expect_positions(frames, {first, dice.between(1, 11 - first)},
                       {top, dice.between(1, (13 - top) / step + 1), step});
    }
  }
}

TEST_F(StoredFrames, AreUnpackedOnceWhereThereIsRoom) {
  make_file("a.h5", [&](SampleFile& file) {
    file.add("/data", H5T_STD_U16LE, shape, counting(product(shape)), gzip_chunks({1, 14, 9}).id());
  });
  const Frames frames = open("a.h5");
  EXPECT_TRUE(frames.read_ahead({3, 5}, 1_GiB, 1).second);
  expect_positions(frames, {0, 11}, {0, 2, 13});
  comm.barrier();
  on_first_rank([&] {
    std::ofstream(folder / "a.h5", std::ios::in)
        << std::string(std::filesystem::file_size(folder / "a.h5"), '?');
  });
  expect_positions(frames, {0, 11}, {3, 5});
  expect_error<IoError>("Cannot read", [&] { expect_positions(frames, {0, 11}, {2, 5}); });
}

}  // namespace
}  // namespace weft
