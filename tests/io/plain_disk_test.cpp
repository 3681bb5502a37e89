#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "io/reader.hpp"
#include "io/writer.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace {

bool can_rename_with_care = true;
bool can_link = true;
/// What `flock` fails with, unless this is 0.
int lock_error = 0;

int refuse_with(int code) {
  errno = code;
  return -1;
}

}  // namespace

// These take the place of the C library's in this program, to play file systems that lack them.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's names are reserved
extern "C" int renameat2(int from_folder, const char* from, int to_folder, const char* to,
                         unsigned flags) noexcept {
  if (!can_rename_with_care) return refuse_with(EINVAL);
  return static_cast<int>(syscall(SYS_renameat2, from_folder, from, to_folder, to, flags));
}

extern "C" int link(const char* from, const char* to) noexcept {
  return can_link ? linkat(AT_FDCWD, from, AT_FDCWD, to, 0) : refuse_with(EPERM);
}

extern "C" int flock(int file, int operation) noexcept {
  return lock_error == 0 ? static_cast<int>(syscall(SYS_flock, file, operation)) : refuse_with(lock_error);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace weft {
namespace {

class PlainDisk : public SharedFolderTest {
 protected:
  ~PlainDisk() override {
    can_rename_with_care = can_link = true;
    lock_error = 0;
  }
};

TEST_F(PlainDisk, StillTakesANewFileAndKeepsAnEarlierOne) {
  can_rename_with_care = false;
  for (const bool has_links : {true, false}) {
    can_link = has_links;
    const Destination destination{folder / std::to_string(int{has_links})};
    const auto commit = [&](std::string_view text) {
      PendingFile file(comm, destination, 0);
      file.write(std::as_bytes(std::span(text)));
      file.commit();
    };
    commit("first");
    expect_error<UsageError>("exists already", [&] { commit("second"); });
    EXPECT_EQ(content_of(destination.path), "first");
  }
}

TEST_F(PlainDisk, IsReadAndWrittenWithoutLocks) {
  // Lustre, NFS, and the kernel's own ENOTSUPP, which Cray's file systems let out.
  for (const int error : {ENOSYS, ENOLCK, 524}) {
    lock_error = error;
    make_file("source.h5", [](SampleFile& file) { file.add("/x", {1, 2}); });
    make_file("a.h5", [](SampleFile& file) {
      file.add_virtual("/view", {{"source.h5", "/x"}}, 1, 2);
      file.add_external_link("/link", {"source.h5", "/x"});
    });
    for (const std::string name : {"/view", "/link"}) {
      std::vector<float> values(2);
      DatasetReader(comm, {folder / "a.h5", name}).read_alone(whole({1, 2}), values);
      EXPECT_THAT(values, testing::ElementsAre(0, 1));
    }
    PendingFile file(comm, {folder / "source.h5", true}, 0);
    const auto zeros = [](const Piece&, std::span<std::byte> bytes) {
      std::ranges::fill(bytes, std::byte{});
    };
    write_dataset(comm, file, {.shape = {5}}, {.box = my_slice({5}, 0), .source = zeros});
    file.commit();
    EXPECT_EQ(read_stored({folder / "source.h5", "/data"}).values, Numbers(5));
    EXPECT_EQ(read_stored({folder / "source.h5", "/x"}).values, (Numbers{0, 1}));
  }
}

}  // namespace
}  // namespace weft
