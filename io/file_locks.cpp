#include "io/file_locks.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <new>

#include "core/environment.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

bool takes_locks = false;

void set_variable(const char* name, const char* value, bool replace) {
  if (setenv(name, value, replace ? 1 : 0) != 0) throw std::bad_alloc();
}

}  // namespace

void take_over_file_locks() {
  // Unlike a property list, the variable also reaches the files that links and virtual datasets lead to.
  constexpr const char* kLocking = "HDF5_USE_FILE_LOCKING";
  takes_locks = environment(kLocking) != "FALSE" && environment(kLocking) != "0";
  set_variable(kLocking, "FALSE", true);
  // HDF5 does not use shared file pointers. Open MPI would keep them in locked files beside ours, which stay
  // when a job is killed, and crash it when a path nears 256 bytes.
  set_variable("OMPI_MCA_sharedfp", "^individual,lockedfile", false);
}

Descriptor lock_against_writers(const std::filesystem::path& file) {
  Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.is_open()) fail<UsageError>("Cannot open {}: {}.", file.string(), system_message());
  if (takes_locks && flock(opened.number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail<UsageError>("Another program has {} open for writing. Close it there, or wait until that is done.",
                     file.string());
  }
  return opened;
}

}  // namespace weft
