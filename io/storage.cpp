#include "io/storage.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>
#include <sstream>
#include <string>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "io/holes.hpp"
#include "io/hyperslab.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;
using Files = std::vector<fs::path>;

void check_filters(const Handle& creation, const Location& location) {
  const int count = check(H5Pget_nfilters(creation.id()));
  for (int i = 0; i < count; ++i) {
    std::array<char, 256> name{};
    const H5Z_filter_t filter =
        check(H5Pget_filter2(creation.id(), i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    fail<UsageError>(
        "{} needs the HDF5 filter {} ({}), whose plugin is missing or does not load. Put its folder on "
        "HDF5_PLUGIN_PATH.",
        format_location(location), filter, name[0] == '\0' ? "no name" : name.data());
  }
}

// A dataset may keep its values in plain files beside the HDF5 file, and HDF5 pads a short one with zeros.
void check_raw_files(const Handle& dataset, const Handle& creation, const Location& location, Files& files) {
  const int count = check(H5Pget_external_count(creation.id()));
  if (count == 0) return;
  const Handle access(H5Dget_access_plist(dataset.id()));
  const fs::path prefix = hdf5::text_from(H5Pget_efile_prefix, access.id());
  hsize_t unread = H5Dget_storage_size(dataset.id());
  for (int i = 0; i < count && unread > 0; ++i) {
    std::array<char, PATH_MAX> name{};
    off_t offset = 0;
    hsize_t room = 0;
    check(H5Pget_external(creation.id(), i, name.size() - 1, name.data(), &offset, &room));
    const fs::path& file = files.emplace_back(prefix / name.data());
    const hsize_t used = std::min(room, unread);
    if (!fs::is_regular_file(file) || fs::file_size(file) < offset + used) {
      fail<UsageError>("{} keeps values in {}, which is missing or truncated.", format_location(location),
                       file.string());
    }
    unread -= used;
  }
}

// The places where HDF5 looks for the source of a virtual dataset, in its order.
fs::path find_source_file(const fs::path& name, const fs::path& virtual_file) {
  if (name == ".") return virtual_file;
  if (name.is_absolute() && fs::exists(name)) return name;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  const fs::path origin = fs::absolute(virtual_file).parent_path();

  Files folders;
  std::istringstream list(environment("HDF5_VDS_PREFIX"));
  for (std::string folder; std::getline(list, folder, ':');) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    folders.emplace_back(folder.starts_with(kOrigin) ? origin.string() + folder.substr(kOrigin.size())
                                                     : folder);
  }
  folders.insert(folders.end(), {origin, ".", fs::canonical(virtual_file).parent_path()});
  const auto found =
      std::ranges::find_if(folders, [&](const fs::path& at) { return fs::exists(at / relative); });
  return found == folders.end() ? origin / name : *found / relative;
}

// In the name of a source, %b stands for the number of a block and %% for a percent sign.
std::string name_for_block(std::string_view pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escape = pattern[i] == '%' && i + 1 < pattern.size();
    if (is_escape) ++i;
    name += is_escape && pattern[i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

std::size_t count_mappings(const Handle& creation) {
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation.id(), &count));
  return count;
}

/// One of the mappings that make up a virtual dataset.
struct Mapping {
  std::string file_pattern;
  std::string dataset_pattern;
  Handle target;
  Handle origin;

  Mapping(const Handle& creation, std::size_t index)
      : file_pattern(hdf5::text_from(H5Pget_virtual_filename, creation.id(), index)),
        dataset_pattern(hdf5::text_from(H5Pget_virtual_dsetname, creation.id(), index)),
        target(H5Pget_virtual_vspace(creation.id(), index)),
        origin(H5Pget_virtual_srcspace(creation.id(), index)) {}

  [[nodiscard]] Location source(Index block) const {
    return {name_for_block(file_pattern, block), name_for_block(dataset_pattern, block)};
  }
};

struct Source {
  Location location;
  /// The bounds of what is taken from it. Nothing stands for all of it.
  std::optional<Box> taken{};
  /// How many virtual datasets lead to it.
  int depth = 0;
  /// What takes a position in it to one in the first dataset, where all mappings on the way merely move a
  /// box.
  std::optional<Shape> shift{};
};

/// Where a virtual dataset gets its values.
struct Mapped {
  std::vector<Source> sources;
  /// The parts of the virtual dataset that they fill.
  std::vector<Hyperslab> filled;
};

Shape shape_of_source(const Location& source) { return hdf5::shape_of(open_dataset(source).handle); }

Index values_in(const std::vector<Hyperslab>& slabs) {
  Index values = 0;
  for (const Hyperslab& slab : slabs) {
    values += product(Shape(slab.count.begin(), slab.count.end())) *
              product(Shape(slab.block.begin(), slab.block.end()));
  }
  return values;
}

std::optional<Shape> shift_between(const std::vector<Hyperslab>& from, const std::vector<Hyperslab>& to) {
  if (from.size() != 1 || to.size() != 1) return {};
  const Box before = from[0].bounds();
  Box after = to[0].bounds();
  if (before.shape != after.shape || values_in(to) != after.size()) return {};
  std::ranges::transform(after.start, before.start, after.start.begin(), std::minus());
  return after.start;
}

// A scan that was cut short leaves a source with fewer frames than the mapping takes from it.
void add_source(Mapped& mapped, const Location& source, const Shape& shape,
                const std::vector<Hyperslab>& taken, const std::vector<Hyperslab>& filled) {
  bool is_short = product(shape) < values_in(filled);
  for (const Hyperslab& slab : taken) {
    const Box box = slab.bounds();
    is_short = is_short || box.shape.size() != shape.size() || intersection(box, whole(shape)) != box;
    mapped.sources.push_back({.location = source, .taken = box, .shift = shift_between(taken, filled)});
  }
  if (is_short) {
    fail<UsageError>("{} has the shape {}, which is less than is taken from it.", format_location(source),
                     format_shape(shape));
  }
}

void add_mapping(Mapped& mapped, const Mapping& mapping, const Shape& shape, const fs::path& virtual_file) {
  const auto source_of = [&](Index block) {
    Location source = mapping.source(block);
    source.file = find_source_file(source.file, virtual_file);
    return source;
  };
  const auto add_block = [&](Index block, const std::vector<Hyperslab>& filled) {
    const Location source = source_of(block);
    const Shape source_shape = shape_of_source(source);
    add_source(mapped, source, source_shape, hyperslabs_of(mapping.origin, source_shape), filled);
  };
  std::vector<Hyperslab> filled = hyperslabs_of(mapping.target, shape);
  const std::optional<std::size_t> axis = filled.empty() ? std::nullopt : filled[0].unlimited_axis();
  if (!axis) {
    add_block(0, filled);
  } else if (const Hyperslab target = filled[0]; mapping.source(0) != mapping.source(1)) {
    const auto run = static_cast<Index>(target.block[*axis]);
    Index blocks = std::max<Index>(1, ceil_div(target.selected_below(shape[*axis]), run));
    // HDF5 ends a numbered series at the first file that is missing. Another one after it betrays the gap.
    if (!fs::exists(source_of(blocks).file) && fs::exists(source_of(blocks + 1).file)) ++blocks;
    for (Index block = 0; block < blocks; ++block) add_block(block, target.first(run));
    filled = target.first(blocks * run);
  } else {
    // A mapping that grows with its source reaches as far as that source does, and another may reach further.
    const Location source = source_of(0);
    const Shape source_shape = shape_of_source(source);
    const Hyperslab origin = hyperslabs_of(mapping.origin, source_shape).at(0);
    const bool has_its_axes = origin.start.size() == source_shape.size();
    const Index indices =
        has_its_axes ? origin.selected_below(source_shape[origin.unlimited_axis().value()]) : 0;
    filled = target.first(indices);
    // With nothing taken from it yet, the source is still one of the input's files.
    if (indices == 0) mapped.sources.push_back({source, whole(Shape(source_shape.size(), 0))});
    add_source(mapped, source, source_shape, origin.first(indices), filled);
  }
  mapped.filled.insert(mapped.filled.end(), filled.begin(), filled.end());
}

Mapped follow_mappings(const OpenDataset& dataset, const Handle& creation, const Source& parent) {
  constexpr int kDeepestNesting = 16;
  const Shape shape = hdf5::shape_of(dataset.handle);
  Mapped mapped;
  try {
    if (parent.depth > kDeepestNesting) fail<UsageError>("Its sources lead back to each other.");
    for (std::size_t index = 0; index < count_mappings(creation); ++index)
      add_mapping(mapped, Mapping(creation, index), shape, dataset.files.back());
  } catch (const UsageError& error) {
    fail<UsageError>("The virtual dataset {} lacks some of its values. {}", format_location(parent.location),
                     error.what());
  }
  for (Source& source : mapped.sources) {
    source.depth = parent.depth + 1;
    if (!parent.shift) source.shift.reset();
    if (source.shift)
      std::ranges::transform(*source.shift, *parent.shift, source.shift->begin(), std::plus());
  }
  return mapped;
}

// Checks the sources of a dataset, and hands `visit` each with the box that it holds itself and a way to find
// the holes in what is taken from it.
template <class Visit>
Files walk_sources(const Location& location, Visit visit) {
  Files files;
  const Source first{.location = location, .shift = Shape(shape_of_source(location).size())};
  for (std::deque<Source> unchecked{first}; !unchecked.empty(); unchecked.pop_front()) {
    const Source& source = unchecked.front();
    const OpenDataset dataset = open_dataset(source.location);
    files.insert(files.end(), dataset.files.begin(), dataset.files.end());

    const Handle creation = hdf5::creation_list_of(dataset.handle);
    check_filters(creation, source.location);
    check_raw_files(dataset.handle, creation, source.location, files);
    const bool is_virtual = hdf5::layout_in(creation) == H5D_VIRTUAL;
    const Mapped mapped = is_virtual ? follow_mappings(dataset, creation, source) : Mapped();
    unchecked.insert(unchecked.end(), mapped.sources.begin(), mapped.sources.end());

    const Box box = source.taken.value_or(whole(hdf5::shape_of(dataset.handle)));
    if (std::ranges::count(box.shape, 0) > 0) continue;
    visit(source, is_virtual ? Box() : box, [&](Index most) {
      const std::string name = format_location(source.location);
      return is_virtual ? find_unmapped(dataset.handle, box, mapped.filled, name, most)
                        : find_unwritten(dataset.handle, box, name, most);
    });
  }
  return files;
}

}  // namespace

Storage check_storage(const Location& location, Holes holes, std::string_view remedy) {
  Storage storage;
  bool are_moved = true;
  Index size = product(shape_of_source(location));
  storage.files = walk_sources(location, [&](const Source& source, const Box& held, const auto& find) {
    if (storage.has_holes) return;
    are_moved = are_moved && source.shift && source.depth <= 1;
    if (are_moved && !held.shape.empty()) {
      storage.parts.push_back({source.location, held, *source.shift});
      size -= held.size();
    }
    const FoundHoles found = find(1);
    storage.has_holes = !found.boxes.empty();
    if (storage.has_holes && holes == Holes::refused) fail<UsageError>("{} {}", found.description, remedy);
  });
  if (storage.has_holes || !are_moved || size != 0) storage.parts.clear();
  return storage;
}

std::vector<Box> find_holes(const Location& location) {
  constexpr Index kMostHoles = Index{1} << 20;
  std::vector<Box> holes;
  walk_sources(location, [&](const Source& source, const Box& /*held*/, const auto& find) {
    const FoundHoles found = find(kMostHoles);
    if (found.boxes.empty()) return;
    if (!source.shift || std::ssize(found.boxes) == kMostHoles)
      fail<UsageError>("{} Which frames that spoils cannot be told. {}", found.description, kCutShort);
    for (Box hole : found.boxes) {
      std::ranges::transform(hole.start, *source.shift, hole.start.begin(), std::plus());
      holes.push_back(std::move(hole));
    }
  });
  return holes;
}

}  // namespace weft
