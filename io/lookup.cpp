#include "io/lookup.hpp"

#include <unistd.h>

#include <utility>

#include "io/attributes.hpp"
#include "io/contents.hpp"
#include "io/file_locks.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;

// Follows the path one name at a time, to tell where it breaks off.
[[noreturn]] void explain_absence(const Handle& file, const Location& location) {
  fs::path path = "/";
  for (const fs::path& name : fs::path(location.dataset).relative_path()) {
    path /= name;
    if (H5Lexists(file.id(), path.c_str(), H5P_DEFAULT) <= 0) break;
    if (hdf5::try_open(file, path).is_open()) continue;
    const std::string cause = hdf5::last_cause();
    const std::string target = link_target(file, path);
    const std::string broken = format_location({location.file, path});
    if (target.empty()) fail<UsageError>("Cannot open {}: {}.", broken, cause);
    fail<UsageError>("{} is a link to {}, which cannot be opened: {}.", broken, target, cause);
  }
  fail<UsageError>("There is no dataset {} in {}. {}", location.dataset, location.file.string(),
                   describe(contents_of(file)));
}

Handle access_noting_links(std::vector<fs::path>& files, Bytes cache_bytes) {
  const auto note = [](const char* parent_file, const char*, const char*, const char*, unsigned*, hid_t,
                       void* noted) -> herr_t {
    static_cast<std::vector<fs::path>*>(noted)->emplace_back(parent_file);
    return 0;
  };
  Handle access = hdf5::property_list(H5P_DATASET_ACCESS);
  check(H5Pset_elink_cb(access.id(), note, &files));
  // A chunk that does not fit the cache, of 1 MiB by default, is unpacked anew for each piece that cuts it.
  constexpr std::size_t kCacheSlots = 10007;
  check(H5Pset_chunk_cache(access.id(), kCacheSlots, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT));
  return access;
}

}  // namespace

Handle open_file(const fs::path& path) {
  hdf5::silence();
  if (access(path.c_str(), R_OK) != 0)
    fail<UsageError>("Cannot open {}: {}.", path.string(), system_message());
  // Opening a pipe would wait for its writer.
  if (!fs::is_regular_file(path))
    fail<UsageError>("Cannot open {}: it is not a regular file.", path.string());
  const Descriptor lock = lock_against_writers(path);
  if (H5Fis_hdf5(path.c_str()) == 0) fail<UsageError>("{} is not an HDF5 file.", path.string());
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) fail<UsageError>("Cannot open {}: {}.", path.string(), hdf5::last_cause());
  return Handle(file);
}

OpenDataset open_dataset(const Location& location, Bytes cache_bytes) {
  const Handle file = open_file(location.file);
  std::vector<fs::path> files;
  const Handle access = access_noting_links(files, cache_bytes);
  const hid_t id = H5Dopen2(file.id(), location.dataset.c_str(), access.id());
  if (id < 0) explain_absence(file, location);
  Handle dataset(id);
  files.push_back(hdf5::file_of(dataset));
  return {std::move(dataset), std::move(files)};
}

std::optional<std::string> nexus_signal(const Handle& group) {
  if (std::string name = text_attribute(group, "signal"); !name.empty()) return name;

  for (const std::string& name : hdf5::members_of(group)) {
    const Handle dataset = hdf5::try_open(group, name, H5I_DATASET);
    if (!dataset.is_open()) continue;
    const Attribute mark = read_attributes(dataset, "signal")["signal"];
    if (mark == Attribute(Index{1}) || mark == Attribute(Shape{1}) || mark == Attribute("1")) return name;
  }
  return {};
}

}  // namespace weft
