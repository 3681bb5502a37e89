#include "io/writer.hpp"

#include <sys/resource.h>

#include <csignal>

#include "core/element.hpp"
#include "io/file_locks.hpp"
#include "io/lookup.hpp"
#include "io/reader.hpp"
#include "io/volume_file.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::Handle;
using testing::ElementsAre;
using testing::IsEmpty;

// This runs before main, and so before MPI_Init, as in the program.
const bool kMpiIsConfigured [[maybe_unused]] = (take_over_file_locks(), true);

/// While it lives, this process's writes beyond an offset fail, as on a disk that is full.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(Bytes bytes) : earlier_action_(std::signal(SIGXFSZ, SIG_IGN)) {
    EXPECT_EQ(getrlimit(RLIMIT_FSIZE, &earlier_), 0);
    const rlimit lowered{static_cast<rlim_t>(bytes), earlier_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &lowered), 0);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &earlier_), 0);
    EXPECT_NE(std::signal(SIGXFSZ, earlier_action_), SIG_ERR);
  }

 private:
  void (*earlier_action_)(int);
  rlimit earlier_{};
};

// Each element is its position, with the negative of that as any imaginary part.
template <class Real>
void fill_with_positions(const NewDataset& dataset, const Box& box, std::span<std::byte> bytes) {
  std::vector<Real> parts;
  for (const double position : positions_of(box, dataset.shape)) {
    parts.push_back(static_cast<Real>(position));
    if (is_complex(dataset.element)) parts.push_back(static_cast<Real>(-position));
  }
  std::ranges::copy(std::as_bytes(std::span(parts)), bytes.begin());
}

class Writer : public SharedFolderTest {
 protected:
  [[nodiscard]] Destination out(bool replace = false) const { return {folder / "out.h5", replace}; }

  [[nodiscard]] Share share_of(const NewDataset& dataset, Bytes piece_bytes = kPieceBytes) const {
    const auto fill = is_double(dataset.element) ? fill_with_positions<double> : fill_with_positions<float>;
    return {
        .box = my_slice(dataset.shape, static_cast<int>(dataset.shape.size()) - 1),
        .element = dataset.element,
        .source = [=](const Piece& piece, std::span<std::byte> bytes) { fill(dataset, piece.box, bytes); },
        .piece_bytes = piece_bytes};
  }

  void write(const Destination& destination, const NewDataset& dataset, const Share& share) {
    PendingFile file(comm, destination, dataset.file_bytes());
    write_dataset(comm, file, dataset, share);
    file.commit();
  }

  void expect_positions(const fs::path& path, const NewDataset& dataset) {
    on_first_rank([&] {
      Numbers expected;
      for (const double position : counting(whole(dataset.shape).size())) {
        expected.emplace_back(position, is_complex(dataset.element) ? -position : 0);
      }
      const StoredArray stored = read_stored({path, dataset.path});
      EXPECT_EQ(stored.shape, dataset.shape);
      EXPECT_EQ(stored.element, dataset.element);
      EXPECT_EQ(stored.values, expected);
    });
  }

  void make_earlier_file() {
    on_first_rank([&] { write_text(out().path, "earlier"); });
  }
  void expect_only_the_earlier_file() {
    on_first_rank([&] {
      EXPECT_THAT(names_in(folder), ElementsAre("out.h5"));
      EXPECT_EQ(content_of(out().path), "earlier");
    });
  }
};

TEST_F(Writer, JoinsTheBoxesInOneToEightDimensions) {
  constexpr std::array kElements{f32, cf32, f64, cf64};
  for (Shape shape{7}; shape.size() <= 8; shape.push_back(shape.size() % 2 == 0 ? 5 : 2)) {
    const NewDataset dataset{.path = "/a/b", .shape = shape, .element = kElements.at(shape.size() % 4)};
    write(out(true), dataset, share_of(dataset, shape.size() < 4 ? 16 : 8_KiB));
    expect_positions(out().path, dataset);
    EXPECT_LE(fs::file_size(out().path), dataset.file_bytes());
  }
  EXPECT_THAT(names_in(folder), ElementsAre("out.h5"));
}

TEST_F(Writer, JoinsPencilsAndSlabsInPiecesOfAnySize) {
  const NewDataset dataset{.shape = {5, 3, 8}, .element = cf32};
  for (int columns = 1; columns <= comm.size(); ++columns) {
    if (comm.size() % columns != 0) continue;
    // The ranks of a row are not in the order of their boxes.
    const Box slab = slice(whole(dataset.shape), 1, comm.rank() / columns, comm.size() / columns);
    const Box pencil = slice(slab, 2, columns - 1 - comm.rank() % columns, columns);
    for (const Bytes piece_bytes : {8, 40, 72, 200, 300, 600, 5000}) {
      Share share = share_of(dataset, piece_bytes);
      share.box = pencil;
      write(out(true), dataset, share);
      expect_positions(out().path, dataset);
    }
  }
}

TEST_F(Writer, JoinsBoxesThatAreCutAlongAnyTwoAxes) {
  const NewDataset dataset{.shape = {3, 5, 2, 7}};
  const int columns = comm.size() % 2 == 0 ? 2 : 1;
  for (const auto& [outer, inner] : {std::pair(0, 1), {0, 2}, {1, 2}, {1, 3}, {2, 3}, {2, 1}, {1, 1}}) {
    const Box slab =
        slice(whole(dataset.shape), outer, comm.rank() % (comm.size() / columns), comm.size() / columns);
    for (const Bytes piece_bytes : {120, 240, 400, 800}) {
      Share share = share_of(dataset, piece_bytes);
      share.box = slice(slab, inner, comm.rank() / (comm.size() / columns), columns);
      // The source also has to be told rightly where each piece lies in the rank's own array.
      const std::vector<double> own = positions_of(share.box, dataset.shape);
      share.source = [&](const Piece& piece, std::span<std::byte> bytes) {
        const std::vector<float> values(own.begin() + piece.first,
                                        own.begin() + piece.first + piece.box.size());
        std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
      };
      write(out(true), dataset, share);
      expect_positions(out().path, dataset);
    }
  }
}

TEST_F(Writer, TakesAFewSlicesFromEachRankInEachRound) {
  const NewDataset dataset{.shape = {11, 3, 5}};
  PendingFile file(comm, out(), dataset.file_bytes());
  const FilePlaces places = begin_dataset(comm, file, dataset);
  file.await_reserved();
  const VolumeFile writer(out(), {file.temporary_path()}, places.values, dataset);
  for (const Box& round : {Box{{6, 0, 0}, {5, 3, 5}}, Box{{0, 0, 0}, {2, 3, 5}}, Box{{2, 0, 0}, {4, 3, 5}}}) {
    const Box mine = slice(round, 0, comm.rank(), comm.size());
    const std::vector<double> values = positions_of(mine, dataset.shape);
    writer.write(mine, std::vector<float>(values.begin(), values.end()));
  }
  on_first_rank([&] { EXPECT_EQ(H5Fis_hdf5(file.temporary_path().c_str()), 0); });
  finish_dataset(comm, file, dataset, places);
  file.commit();
  const std::vector<double> expected = counting(165);
  EXPECT_EQ(read_stored({out().path, "/data"}).values, Numbers(expected.begin(), expected.end()));
}

TEST_F(Writer, KeepsTheRealPartsForARealDataset) {
  const NewDataset dataset{.shape = {3, 7}, .element = f32};
  write(out(), dataset, share_of({.shape = dataset.shape, .element = cf32}, 80));
  expect_positions(out().path, dataset);
}

TEST_F(Writer, TakesAnyFolderName) {
  const NewDataset dataset{.shape = {4, 5}};
  for (const fs::path& name :
       {fs::path("é 12:30"), fs::path(std::string(200, 'a')) / std::string(200, 'b')}) {
    on_first_rank([&] { fs::create_directories(folder / name); });
    write({folder / name / "out.h5"}, dataset, share_of(dataset));
    expect_positions(folder / name / "out.h5", dataset);
  }
}

TEST_F(Writer, StoresAttributesAsH5pyDoes) {
  const Attributes attributes{
      {"my_count", Index{-3}}, {"my_list", Shape{1_GiB * 8}}, {"my_text", std::string("é")}};
  NewDataset dataset{.shape = {4}, .attributes = attributes};
  dataset.attributes["other"] = Index{1};
  write(out(), dataset, share_of(dataset));
  EXPECT_EQ(DatasetReader(comm, {out().path}).attributes("my_"), attributes);

  const OpenDataset stored = open_dataset({out().path, "/data"});
  const auto type_of = [&](const char* name) {
    return Handle(H5Aget_type(Handle(H5Aopen(stored.handle.id(), name, H5P_DEFAULT), name).id()), name);
  };
  EXPECT_GT(H5Tequal(type_of("my_count").id(), H5T_NATIVE_INT64), 0);
  EXPECT_GT(H5Tequal(type_of("my_list").id(), H5T_NATIVE_INT64), 0);
  EXPECT_GT(H5Tis_variable_str(type_of("my_text").id()), 0);
  EXPECT_EQ(H5Tget_cset(type_of("my_text").id()), H5T_CSET_UTF8);
}

TEST_F(Writer, AFailureOnOneRankLeavesTheEarlierFile) {
  make_earlier_file();
  const NewDataset dataset{.shape = {30}};
  Share share = share_of(dataset, 8);
  share.source = [&](const Piece& piece, std::span<std::byte>) {
    if (is_last_rank() && piece.first > 0) throw DeviceError("lost");
  };
  expect_error<DeviceError>("lost", [&] { write(out(true), dataset, share); });
  expect_error<UsageError>("do not tile", [&] { write(out(true), dataset, share_of({.shape = {29}})); });
  expect_only_the_earlier_file();
}

TEST_F(Writer, NoRoomIsFoundBeforeWriting) {
  make_earlier_file();
  expect_error<IoError>("it needs 4 PiB", [&] { PendingFile(comm, out(true), Bytes{1} << 52); });
  {
    const FileSizeLimit limit(32_MiB);
    expect_error<IoError>("out.h5: File too large", [&] { PendingFile(comm, out(true), 33_MiB); });
  }
  expect_only_the_earlier_file();
}

TEST_F(Writer, ADiskThatFailsPartWayFailsOnAllRanks) {
  make_earlier_file();
  const NewDataset dataset{.shape = {64, 60, 50}};
  for (int trial = 0; trial < 2 * comm.size(); ++trial) {
    const int unlucky = trial / 2;
    Share share = share_of(dataset, 64_KiB);
    share.box = my_slice(dataset.shape, 1 + trial % 2);
    std::optional<FileSizeLimit> limit;
    share.source = [&](const Piece&, std::span<std::byte>) {
      if (comm.rank() == unlucky && !limit) limit.emplace(200_KiB);
    };
    expect_error<IoError>("Cannot write", [&] { write(out(true), dataset, share); });
  }
  expect_only_the_earlier_file();
}

TEST_F(Writer, NeverReplacesAFileThatAppearedMeanwhile) {
  {
    PendingFile file(comm, out(), 0);
    EXPECT_FALSE(fs::exists(out().path));
    make_earlier_file();
    expect_error<UsageError>("exists already", [&] { file.commit(); });
  }
  expect_only_the_earlier_file();
}

TEST_F(Writer, AnyOneRankCanRemoveAPendingFile) {
  const PendingFile file(comm, out(), 0);
  on_first_rank([&] { EXPECT_EQ(names_in(folder).size(), 1); });
  if (is_last_rank()) remove_temporary_files();
  on_first_rank([&] { EXPECT_THAT(names_in(folder), IsEmpty()); });
}

TEST_F(Writer, FindsThePartialFilesOfAFolder) {
  const PendingFile live(comm, out(), 0);
  on_first_rank([&] {
    const fs::path stale = folder / "weftfft-0123456789abcdef.partial";
    write_text(stale, "values");
    fs::last_write_time(stale, fs::file_time_type::clock::now() - std::chrono::hours(3));
    for (const char* name :
         {"a.partial", "weftfft-", "weftfft-12.partial", "weftfft-0123456789abcdeg.partial",
          "weftfft-0123456789abcdef.kept.h5", "weftfft-0123456789abcdef.partial~"})
      write_text(folder / name, "");
    const fs::path slices = folder / "weftfft-aaaaaaaaaaaaaaaa.partial";
    fs::create_directory(slices);
    fs::last_write_time(slices, fs::file_time_type::clock::now() - std::chrono::hours(1));
    fs::create_symlink(stale, folder / "weftfft-bbbbbbbbbbbbbbbb.partial");

    const std::vector<PartialFile> found = partial_files_in(folder);
    ASSERT_EQ(found.size(), 3);
    EXPECT_EQ(found[0].path, stale);
    EXPECT_GE(found[0].idle, std::chrono::minutes(179));
    EXPECT_EQ(found[1].path, slices);
    EXPECT_TRUE(found[1].is_folder);
    EXPECT_EQ(found[2].path.filename(), live.temporary_path().filename());
    EXPECT_THAT(partial_files_in(folder / "absent"), IsEmpty());
  });
}

TEST_F(Writer, ReplacesWhatASymbolicLinkPointsTo) {
  make_earlier_file();
  on_first_rank([&] { fs::create_symlink("out.h5", folder / "link.h5"); });
  const NewDataset dataset{.shape = {5}};
  write({folder / "link.h5", true}, dataset, share_of(dataset));
  EXPECT_TRUE(fs::is_symlink(folder / "link.h5"));
  expect_positions(out().path, dataset);
}

TEST_F(Writer, RefusesDestinationsThatCannotServe) {
  const std::vector inputs{folder / "in.h5"};
  on_first_rank([&] {
    write_text(inputs[0], "input");
    fs::create_symlink("in.h5", folder / "soft.h5");
    fs::create_hard_link(inputs[0], folder / "hard.h5");
    fs::create_symlink("nowhere", folder / "dangling.h5");
    fs::create_directory(folder / "sub");
  });
  const auto expect_refusal = [&](const std::string& name, bool replace, const std::string& words) {
    expect_error<UsageError>(words, [&] { check_destination(comm, {folder / name, replace}, inputs); });
  };
  for (const char* name : {"in.h5", "soft.h5", "hard.h5", "sub/../in.h5", "absent/../in.h5"}) {
    expect_refusal(name, true, "is the input file");
  }
  expect_refusal("dangling.h5", false, "exists already");
  expect_refusal("sub", true, "not a regular file");
  expect_refusal("absent/", true, "not a regular file");
  expect_refusal("absent/out.h5", true, "No such file or directory");
  expect_refusal("in.h5/out.h5", true, "Not a directory");
  expect_refusal(std::string(300, 'a'), true, "File name too long");
}

}  // namespace
}  // namespace weft
