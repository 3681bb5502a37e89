#include "io/striping.hpp"

#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <map>

#include "io/pending_file.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace {

/// A folder that passes for one on Lustre, and the hints with which MPI was told to create a file.
struct Lustre {
  std::string folder;
  std::vector<std::byte> layout;
  int mpi_status = MPI_SUCCESS;
  std::map<std::string, std::string> hints;
};
Lustre* lustre = nullptr;

}  // namespace

// These take the place of the libraries' functions in this program.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the libraries' names are reserved
extern "C" ssize_t getxattr(const char* path, const char* name, void* value, size_t size) noexcept {
  if (lustre == nullptr || lustre->folder != path) return syscall(SYS_getxattr, path, name, value, size);
  if (lustre->layout.empty() || lustre->layout.size() > size) {
    errno = lustre->layout.empty() ? ENODATA : ERANGE;
    return -1;
  }
  std::ranges::copy(lustre->layout, static_cast<std::byte*>(value));
  return std::ssize(lustre->layout);
}

extern "C" int MPI_File_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file) {
  if (lustre != nullptr && (mode & MPI_MODE_CREATE) != 0 && !std::filesystem::exists(path)) {
    if (lustre->mpi_status != MPI_SUCCESS) return lustre->mpi_status;
    for (const char* key : {"striping_factor", "striping_unit"}) {
      std::array<char, 32> value{};
      int found = 0;
      EXPECT_EQ(MPI_Info_get(info, key, value.size() - 1, value.data(), &found), MPI_SUCCESS);
      lustre->hints[key] = value.data();
    }
  }
  return PMPI_File_open(comm, path, mode, info, file);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace weft {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

std::vector<std::byte> layout_of(std::uint32_t magic, std::uint16_t stripes, std::size_t size) {
  std::vector<std::byte> bytes(size);
  std::memcpy(bytes.data(), &magic, sizeof magic);
  std::memcpy(&bytes[28], &stripes, sizeof stripes);
  return bytes;
}

std::vector<std::byte> plain_layout(std::uint16_t stripes) { return layout_of(0x0bd10bd0, stripes, 32); }

class OnLustre : public SharedFolderTest {
 protected:
  OnLustre() {
    disk.folder = std::filesystem::canonical(folder);
    lustre = &disk;
  }
  ~OnLustre() override { lustre = nullptr; }

  // The number of stripes that MPI is asked for, or "" if the file is left to its folder.
  std::string stripes_for(Bytes bytes, std::vector<std::byte> layout) {
    disk.layout = std::move(layout);
    disk.hints.clear();
    const auto file = std::filesystem::canonical(folder) / std::to_string(comm.rank());
    const bool was_created = create_striped(file, bytes);
    EXPECT_EQ(std::filesystem::remove(file), was_created);
    return disk.hints["striping_factor"];
  }

  // A file's room is checked once it exists, so this needs no large disk.
  void create_vast_file() const { const PendingFile file(comm, {folder / "out.h5"}, Bytes{1} << 52); }

  Lustre disk;
};

TEST_F(OnLustre, StripesFollowTheFilesSize) {
  EXPECT_EQ(stripes_for(2_GiB - 1, {}), "");
  EXPECT_EQ(stripes_for(2_GiB, {}), "2");
  EXPECT_EQ(stripes_for(20_GiB, plain_layout(1)), "20");
  EXPECT_EQ(stripes_for(4096_GiB, plain_layout(0)), "64");
}

TEST_F(OnLustre, AFoldersOwnLayoutStays) {
  EXPECT_EQ(stripes_for(20_GiB, plain_layout(4)), "");
  EXPECT_EQ(stripes_for(20_GiB, plain_layout(0xffff)), "") << "all targets";
  EXPECT_EQ(stripes_for(20_GiB, layout_of(0x0bd30bd0, 1, 48)), "") << "a pool";
  EXPECT_EQ(stripes_for(20_GiB, layout_of(0x0bd60bd0, 0, 192)), "") << "a progressive layout";
  disk.folder = "elsewhere";
  EXPECT_EQ(stripes_for(20_GiB, {}), "") << "another file system";
}

TEST_F(OnLustre, APendingFileIsCreatedWithHints) {
  expect_error<IoError>("it needs 4 PiB", [&] { create_vast_file(); });
  on_first_rank([&] {
    EXPECT_THAT(disk.hints, ElementsAre(Pair("striping_factor", "64"), Pair("striping_unit", "4194304")));
    EXPECT_THAT(names_in(folder), IsEmpty());
  });
}

TEST_F(OnLustre, AFailureToCreateItReachesAllRanks) {
  disk.mpi_status = MPI_ERR_QUOTA;
  expect_error<CommunicationError>("MPI_File_open of " + disk.folder, [&] { create_vast_file(); });
}

}  // namespace
}  // namespace weft
