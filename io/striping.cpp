#include "io/striping.hpp"

#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <string>

#include "io/mpi_path.hpp"
#include "transpose/communicator.hpp"

namespace weft {
namespace {

/// Lustre's lov_user_md_v1, as a folder has it.
struct PlainLayout {
  std::uint32_t magic;
  std::uint32_t pattern;
  std::array<std::uint64_t, 2> object;
  std::uint32_t stripe_bytes;
  std::uint16_t stripes;
  std::uint16_t first_target;
};

// True for a folder on Lustre whose new files get one stripe. Any other layout, such as a progressive one or
// one with a pool, is the choice of the site or the user.
bool gives_one_stripe(const std::filesystem::path& folder) {
  constexpr std::uint32_t kPlainMagic = 0x0bd10bd0;
  PlainLayout layout{};
  // Other file systems answer ENOTSUP, and the other layouts are longer, which gives ERANGE.
  if (getxattr(folder.c_str(), "lustre.lov", &layout, sizeof layout) < 0) return errno == ENODATA;
  return layout.magic == kPlainMagic && layout.stripes <= 1;
}

class Hints {
 public:
  Hints() { check_mpi(MPI_Info_create(&info_), "MPI_Info_create"); }
  Hints(const Hints&) = delete;
  Hints& operator=(const Hints&) = delete;
  ~Hints() { MPI_Info_free(&info_); }

  void set(const char* key, Index value) {
    check_mpi(MPI_Info_set(info_, key, std::to_string(value).c_str()), "MPI_Info_set");
  }
  [[nodiscard]] MPI_Info handle() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

}  // namespace

bool create_striped(const std::filesystem::path& file, Bytes bytes) {
  // Lustre gives fewer if it has fewer targets.
  constexpr Index kMostStripes = 64;
  const Index stripes = std::min(bytes / 1_GiB, kMostStripes);
  if (stripes < 2 || !gives_one_stripe(file.parent_path())) return false;

  Hints hints;
  hints.set("striping_factor", stripes);
  hints.set("striping_unit", kStripeBytes);
  // Older versions of Open MPI know only these names.
  hints.set("stripe_width", stripes);
  hints.set("stripe_size", kStripeBytes);
  MPI_File created = MPI_FILE_NULL;
  // Open MPI creates the file and then opens it with the same mode, so MPI_MODE_EXCL would always fail.
  check_mpi(MPI_File_open(MPI_COMM_SELF, MpiPath(file).c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR,
                          hints.handle(), &created),
            "MPI_File_open of " + file.string());
  check_mpi(MPI_File_close(&created), "MPI_File_close");
  return true;
}

}  // namespace weft
