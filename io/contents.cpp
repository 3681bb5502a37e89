#include "io/contents.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "io/location.hpp"
#include "io/numbers.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;

// Adds one object to the contents, and returns its members if it is a group.
std::vector<std::string> examine(const Handle& file, const fs::path& path, std::set<hdf5::Identity>& seen,
                                 Contents& contents) {
  const Handle object = hdf5::try_open(file, path);
  if (!object.is_open()) {
    const std::string cause = hdf5::last_cause();
    const std::string target = link_target(file, path);
    if (target.empty()) contents.unreadable.push_back(fmt::format("{}: {}", path.string(), cause));
    if (!target.empty())
      contents.dangling.push_back(fmt::format("{} is a link to {}", path.string(), target));
    return {};
  }
  const hid_t id = object.id();
  if (!seen.insert(hdf5::identity_of(object)).second) return {};
  if (H5Iget_type(id) == H5I_GROUP) {
    contents.groups.push_back(path);
    return hdf5::members_of(object);
  }
  if (H5Iget_type(id) == H5I_DATASET && number_type_of(Handle(H5Dget_type(id)))) {
    const Shape shape = hdf5::shape_of(object);
    if (!shape.empty())
      (std::ranges::min(shape) > 0 ? contents.arrays : contents.empty_arrays).push_back({path, shape});
  }
  return {};
}

// The largest come first: a beamline's file has hundreds of small arrays beside the scan.
std::string list_of(std::vector<ListedArray> arrays) {
  constexpr std::size_t kMostListed = 20;
  if (arrays.empty()) return "The file holds no array of numbers.";
  std::ranges::stable_sort(arrays, std::greater(), &ListedArray::size);
  std::string list = "The file holds these arrays:";
  for (std::size_t i = 0; i < std::min(kMostListed, arrays.size()); ++i) {
    list += fmt::format("\n  {}  {}", arrays[i].path, format_shape(arrays[i].shape));
  }
  if (arrays.size() > kMostListed) list += fmt::format("\n  and {} more", arrays.size() - kMostListed);
  return list;
}

}  // namespace

double ListedArray::size() const {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
}

Contents contents_of(const Handle& file) {
  Contents contents;
  std::set<hdf5::Identity> seen;
  for (std::deque<fs::path> queue{"/"}; !queue.empty(); queue.pop_front()) {
    for (const std::string& name : examine(file, queue.front(), seen, contents))
      queue.push_back(queue.front() / name);
  }
  return contents;
}

std::string describe(const Contents& contents) {
  constexpr std::size_t kMostLinks = 5;
  std::string list = list_of(contents.arrays);
  for (std::size_t i = 0; i < std::min(kMostLinks, contents.dangling.size()); ++i)
    list += fmt::format("\n{}, which cannot be opened.", contents.dangling[i]);
  return list;
}

std::string link_target(const Handle& file, const fs::path& link) {
  H5L_info_t info{};
  check(H5Lget_info(file.id(), link.c_str(), &info, H5P_DEFAULT));
  if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) return {};
  std::vector<char> value(info.u.val_size);
  check(H5Lget_val(file.id(), link.c_str(), value.data(), value.size(), H5P_DEFAULT));
  if (info.type == H5L_TYPE_SOFT) return value.data();

  const char* target_file = nullptr;
  const char* target_path = nullptr;
  check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &target_file, &target_path));
  return format_location({target_file, target_path});
}

}  // namespace weft
