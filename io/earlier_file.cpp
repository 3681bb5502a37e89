#include "io/earlier_file.hpp"

#include <algorithm>

#include "io/contents.hpp"
#include "io/file_locks.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;

bool has_attributes(const Handle& object) {
  H5O_info_t info{};
  check(H5Oget_info2(object.id(), &info, H5O_INFO_NUM_ATTRS));
  return info.num_attrs > 0;
}

// MATLAB, for one, keeps a header before the HDF5 data.
bool has_user_block(const Handle& file) {
  const Handle creation(H5Fget_create_plist(file.id()));
  hsize_t bytes = 0;
  check(H5Pget_userblock(creation.id(), &bytes));
  return bytes > 0;
}

bool examine_path(const Handle& file, const Location& output) {
  fs::path path = "/";
  const auto refuse = [&](std::string_view reason) {
    fail<UsageError>("Cannot write {}: {} {}. Choose another path or file.", format_location(output),
                     path.string(), reason);
  };
  bool holds_more = has_user_block(file);
  Handle object(H5Oopen(file.id(), "/", H5P_DEFAULT));
  for (const fs::path& name : fs::path(output.dataset).relative_path()) {
    if (H5Iget_type(object.id()) != H5I_GROUP) refuse("is not a group");
    const std::vector<std::string> members = hdf5::members_of(object);
    const auto namesakes = std::ranges::count(members, name.native());
    holds_more = holds_more || std::ssize(members) > namesakes || has_attributes(object);
    if (namesakes == 0) return holds_more;

    path /= name;
    if (const std::string target = link_target(file, path); !target.empty()) {
      // A link that is named is replaced, and its target stays. One on the way may lead into another file.
      if (path == output.dataset) return holds_more;
      refuse("is a link to " + target);
    }
    object = Handle(H5Oopen(file.id(), path.c_str(), H5P_DEFAULT));
  }
  if (H5Iget_type(object.id()) != H5I_DATASET) refuse("is not a dataset, and only a dataset is replaced");
  if (hdf5::has_attribute(object, "REFERENCE_LIST") || hdf5::has_attribute(object, "DIMENSION_LIST"))
    refuse("is tied to other datasets by dimension scales, which replacing it would break");
  return holds_more;
}

}  // namespace

bool is_hdf5_file(const fs::path& file) {
  hdf5::silence();
  // A file that cannot be examined may well be one, and opening it tells why.
  return fs::is_regular_file(file) && H5Fis_hdf5(file.c_str()) != 0;
}

bool holds_more_than(const fs::path& file, const std::string& dataset) {
  if (!is_hdf5_file(file)) return false;
  const Descriptor lock = lock_against_writers(file);
  const Handle opened = [&] {
    try {
      return open_file(file);
    } catch (const UsageError& error) {
      fail<UsageError>("{} It may hold other data, so it is not replaced. Remove it, or choose another name.",
                       error.what());
    }
  }();
  return inspect({file}, [&] { return examine_path(opened, {file, dataset}); });
}

}  // namespace weft
