#include "io/dataset_choice.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "core/text.hpp"
#include "io/attributes.hpp"
#include "io/contents.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::Handle;
using hdf5::try_open;
using Paths = std::vector<std::string>;

std::optional<std::string> signal_in(const Handle& file, const fs::path& path) {
  const Handle group = try_open(file, path, H5I_GROUP);
  if (!group.is_open() || text_attribute(group, "NX_class") != "NXdata") return {};
  const std::optional<std::string> name = nexus_signal(group);
  return name ? std::optional((path / *name).string()) : std::nullopt;
}

// In NeXus, the attribute `default` leads from the root to an entry, and from there to its NXdata group.
Paths nexus_signals(const Handle& file, const Contents& contents) {
  const auto lies_in = [](const fs::path& group, const fs::path& top) {
    return (group / "").native().starts_with((top / "").native());
  };
  const auto is_entry = [&](const fs::path& path) {
    return text_attribute(try_open(file, path), "NX_class") == "NXentry";
  };
  fs::path top = "/";
  if (text_attribute(file, "default").empty() && std::ranges::count_if(contents.groups, is_entry) == 1) {
    const fs::path entry = *std::ranges::find_if(contents.groups, is_entry);
    if (!text_attribute(try_open(file, entry), "default").empty()) top = entry;
  }
  // The count ends a chain that leads in a circle.
  for (std::size_t step = 0; step < contents.groups.size(); ++step) {
    const Handle group = try_open(file, top);
    if (!group.is_open()) return {top};
    if (const auto signal = signal_in(file, top); signal && top != "/") return {*signal};
    const std::string next = text_attribute(group, "default");
    if (next.empty()) break;
    top /= next;
  }

  Paths signals;
  std::set<hdf5::Identity> seen;
  for (const fs::path& group : contents.groups) {
    const auto signal = lies_in(group, top) ? signal_in(file, group) : std::nullopt;
    if (!signal) continue;
    const Handle dataset = try_open(file, *signal);
    if (!dataset.is_open() || seen.insert(hdf5::identity_of(dataset)).second) signals.push_back(*signal);
  }
  return signals;
}

// What the file's format marks as its data. A link counts even if it dangles, so that opening it says why.
Paths marked_as_data(const Handle& file, const Contents& contents) {
  constexpr const char* kProjections = "/exchange/data";
  Paths signals = nexus_signals(file, contents);
  if (signals.size() != 1 && H5Lexists(file.id(), kProjections, H5P_DEFAULT) > 0) return {kProjections};
  return signals;
}

// In netCDF, a coordinate is a dimension scale, or is named by the variable that it belongs to.
std::vector<ListedArray> without_coordinates(const Handle& file, std::vector<ListedArray> arrays) {
  std::set<fs::path> coordinates;
  for (const ListedArray& array : arrays) {
    const Handle dataset = try_open(file, array.path);
    if (text_attribute(dataset, "CLASS") == "DIMENSION_SCALE") coordinates.insert(array.path);
    std::istringstream names(text_attribute(dataset, "coordinates") + ' ' +
                             text_attribute(dataset, "bounds"));
    for (std::string name; names >> name;) coordinates.insert(fs::path(array.path).parent_path() / name);
  }
  std::erase_if(arrays, [&](const ListedArray& array) { return coordinates.contains(array.path); });
  return arrays;
}

// A list as long as an axis, such as its angles or the edges of its bins, describes the array. A longer one
// may be a signal in its own right, unless the array is vastly larger.
bool is_side_list(const ListedArray& list, const ListedArray& array) {
  if (list.shape.size() != 1 || array.shape.size() == 1) return false;
  const bool fits_an_axis = list.shape[0] <= std::ranges::max(array.shape) + 1;
  return array.size() >= (fits_an_axis ? 8 : 100) * list.size();
}

}  // namespace

std::string choose_dataset(const fs::path& path) {
  const Handle file = open_file(path);
  const Contents contents = contents_of(file);
  const auto refuse = [&](const std::string& reason) {
    fail<UsageError>("{}Name a dataset, as in {}::/path. {}", reason, path.string(), describe(contents));
  };
  // What cannot be opened may be the very dataset that is meant.
  if (!contents.unreadable.empty()) {
    fail<UsageError>("Cannot open {}::{}. It is damaged, or needs an HDF5 newer than {}.{}.", path.string(),
                     contents.unreadable.front(), H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  if (const Paths marked = marked_as_data(file, contents); !marked.empty()) {
    if (marked.size() > 1) refuse(fmt::format("Both {} and {} are NeXus signals. ", marked[0], marked[1]));
    // weftfft puts its results at /data, also in a file that has data of its own.
    const bool has_result = std::ranges::count(contents.arrays, "/data", &ListedArray::path) > 0;
    const Handle data = try_open(file, marked[0]);
    if (has_result && data.is_open() && !hdf5::are_same(data, try_open(file, "/data")))
      refuse(fmt::format("Either {} or /data may be meant. ", marked[0]));
    return marked[0];
  }
  if (!contents.dangling.empty()) refuse("The data may lie behind a link that cannot be opened. ");

  std::vector<ListedArray> arrays = contents.arrays;
  arrays.insert(arrays.end(), contents.empty_arrays.begin(), contents.empty_arrays.end());
  if (arrays.empty()) fail<UsageError>("{} holds no array of numbers.", path.string());
  if (arrays.size() > 1) arrays = without_coordinates(file, arrays);
  if (arrays.empty()) refuse("");
  const ListedArray& largest = *std::ranges::max_element(arrays, {}, &ListedArray::size);
  for (const ListedArray& other : arrays) {
    if (&other == &largest) continue;
    // A recording that never started leaves its data empty, and its masks and calibrations whole.
    if (other.size() == 0) refuse(fmt::format("{} may be the data, and is empty. ", other.path));
    if (!is_side_list(other, largest)) refuse("");
  }
  return largest.path;
}

}  // namespace weft
