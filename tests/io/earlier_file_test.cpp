#include <fcntl.h>
#include <sys/file.h>

#include "io/lookup.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class EarlierFile : public SharedFolderTest {
 protected:
  [[nodiscard]] fs::path out() const { return folder / "out.h5"; }

  // Writes `size` sevens. `meanwhile` runs on rank 0, just before the file gets its name.
  void write(const std::string& path, Index size = 5, const std::function<void()>& meanwhile = [] {}) {
    const NewDataset dataset{.path = path, .shape = {size}, .attributes = {{"origin", "new"}}};
    const auto sevens = [](const Piece& piece, std::span<std::byte> bytes) {
      const std::vector values(piece.box.size(), 7.0F);
      std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
    };
    check_destination(comm, {out(), true}, {});
    PendingFile file(comm, {out(), true}, dataset.file_bytes());
    write_dataset(comm, file, dataset, {.box = my_slice(dataset.shape, 0), .source = sevens});
    on_first_rank(meanwhile);
    file.commit();
  }

  void expect_no_change(const std::function<void()>& work) {
    comm.barrier();
    const std::string before = content_of(out());
    const std::vector<std::string> names = names_in(folder);
    comm.barrier();
    work();
    on_first_rank([&] {
      EXPECT_EQ(content_of(out()), before);
      EXPECT_EQ(names_in(folder), names);
    });
  }
  void expect_refusal(const std::string& path, const std::string& words) {
    expect_no_change([&] { expect_error<UsageError>(words, [&] { write(path); }); });
  }

  [[nodiscard]] Numbers values_at(const std::string& path) const { return read_stored({out(), path}).values; }
  [[nodiscard]] Attributes attributes_at(const std::string& path) const {
    return read_attributes(hdf5::Handle(H5Oopen(open_file(out()).id(), path.c_str(), H5P_DEFAULT)), "");
  }
};

TEST_F(EarlierFile, LosesOnlyTheNamedDataset) {
  make_file("out.h5", [](SampleFile& file) {
    file.add("/runs/one", {3});
    file.add("/runs/two", {2});
    file.label("/runs/two", "stale", "old");
    file.label("/runs", "note", "keep");
    file.add_soft_link("/latest", "/runs/one");
  });
  const std::vector<std::string> paths{"/runs/two", "/runs/more/three", "/data", "/latest"};
  for (const std::string& path : paths) write(path);
  for (const std::string& path : paths) {
    EXPECT_EQ(values_at(path), Numbers(5, 7));
    EXPECT_EQ(attributes_at(path), (Attributes{{"origin", "new"}}));
  }
  EXPECT_EQ(values_at("/runs/one"), (Numbers{0, 1, 2}));
  EXPECT_EQ(attributes_at("/runs"), (Attributes{{"note", "keep"}}));
}

TEST_F(EarlierFile, KeepsALoneAttributeAndItsPermissions) {
  make_file("out.h5", [](SampleFile& file) {
    file.add("/data", {3});
    file.label("/", "sample", "tooth");
  });
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  on_first_rank([&] { fs::permissions(out(), kPrivate); });
  write("/data");
  EXPECT_EQ(values_at("/data"), Numbers(5, 7));
  EXPECT_EQ(attributes_at("/"), (Attributes{{"sample", "tooth"}}));
  EXPECT_EQ(fs::status(out()).permissions(), kPrivate);
}

TEST_F(EarlierFile, DoesNotGrowWithEachRun) {
  constexpr Index kSize = 100'000;
  make_file("out.h5", [](SampleFile& file) { file.add("/other", {3}); });
  for (int run = 0; run < 3; ++run) write("/data", kSize);
  EXPECT_LT(fs::file_size(out()), kSize * sizeof(float) * 5 / 4);
}

TEST_F(EarlierFile, IsLeftWholeWhereMoreThanADatasetWouldGo) {
  make_file("far.h5", [](SampleFile& file) { file.add("/group/x", {3}); });
  make_file("out.h5", [](SampleFile& file) {
    file.add("/group/x", {3});
    file.add("/time", {3});
    file.label("/time", "REFERENCE_LIST", "its variables");
    file.add_external_link("/far", {"far.h5", "/group"});
  });
  expect_refusal("/group", "/group is not a dataset");
  expect_refusal("/group/x/y", "/group/x is not a group");
  expect_refusal("/far/x", "/far is a link to far.h5::/group");
  expect_refusal("/time", "dimension scales");
  on_first_rank([&] { fs::resize_file(out(), fs::file_size(out()) - 8); });
  expect_refusal("/data", "It may hold other data");
}

TEST_F(EarlierFile, IsLeftWholeByARunThatFails) {
  make_file("out.h5", [](SampleFile& file) {
    file.add("/data", {300});
    file.add("/other", {3});
  });
  const std::string before = content_of(out());
  const auto fail_late = [&] {
    EXPECT_EQ(content_of(out()), before);  // A job that is killed now leaves this.
    throw DeviceError("lost");
  };
  expect_no_change([&] { expect_error<DeviceError>("lost", [&] { write("/data", 5, fail_late); }); });
}

TEST_F(EarlierFile, IsNeverReplacedIfWriteProtected) {
  make_file("out.h5", [](SampleFile& file) { file.add("/data", {3}); });
  on_first_rank([&] { fs::permissions(out(), fs::perms::owner_read | fs::perms::group_read); });
  expect_refusal("/data", "out.h5 is write-protected");
}

TEST_F(EarlierFile, IsNeitherReadNorReplacedWhileAnotherProgramWritesIt) {
  make_file("out.h5", [](SampleFile& file) { file.add("/data", {3}); });
  const Descriptor writer(open(out().c_str(), O_RDWR | O_CLOEXEC));
  on_first_rank([&] { EXPECT_EQ(flock(writer.number(), LOCK_EX | LOCK_NB), 0); });
  expect_refusal("/data", "open for writing");
  expect_error<UsageError>("open for writing", [&] { DatasetReader(comm, {out(), "/data"}); });
}

TEST_F(EarlierFile, IsKeptWithTheResultIfItChangesMeanwhile) {
  const auto other_job = [&] {
    SampleFile(folder / "other.h5").add("/theirs", {2});
    fs::rename(folder / "other.h5", out());
  };
  // The first time, there is no file when the run starts.
  for (int run = 0; run < 2; ++run) {
    expect_error<IoError>("The result is in", [&] { write("/ours", 5, other_job); });
    on_first_rank([&] {
      EXPECT_EQ(values_at("/theirs"), (Numbers{0, 1}));
      const std::vector<std::string> names = names_in(folder);
      ASSERT_THAT(names, ElementsAre("out.h5", testing::EndsWith(".kept.h5")));
      EXPECT_EQ(read_stored({folder / names[1], "/ours"}).values, Numbers(5, 7));
      fs::remove(folder / names[1]);
    });
  }
}

}  // namespace
}  // namespace weft
