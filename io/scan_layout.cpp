#include "io/scan_layout.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "io/attributes.hpp"
#include "io/axis_names.hpp"
#include "io/contents.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

using hdf5::Handle;
using Paths = std::vector<std::string>;

/// A file as a tree of paths, of which the root is the empty one. What cannot be opened is no group.
class Tree {
 public:
  explicit Tree(std::filesystem::path name) : name_(std::move(name)), file_(open_file(name_)) {}

  [[nodiscard]] Handle group(const std::string& path) const {
    return hdf5::try_open(file_, path + '/', H5I_GROUP);
  }

  [[nodiscard]] Paths groups_in(const std::string& path) const {
    Paths groups;
    const Handle parent = group(path);
    if (!parent.is_open()) return groups;
    for (const std::string& name : hdf5::members_of(parent)) {
      if (std::string member = fmt::format("{}/{}", path, name); group(member).is_open())
        groups.push_back(std::move(member));
    }
    return groups;
  }

  /// The member that has the usual name, else one of the NeXus class.
  [[nodiscard]] std::string member(const std::string& path, const std::string& usual_name) const {
    std::string usual = fmt::format("{}/{}", path, usual_name);
    if (group(usual).is_open()) return usual;
    for (const std::string& other : groups_in(path)) {
      if (text_attribute(group(other), "NX_class") == "NX" + usual_name) return other;
    }
    return usual;
  }

  [[nodiscard]] Handle dataset(const std::string& path) const {
    return hdf5::try_open(file_, path, H5I_DATASET);
  }

  /// For what a scan can do without, unless its link dangles.
  [[nodiscard]] std::optional<Location> if_open(const std::string& path) const {
    return dataset(path).is_open() ? first_of({path}) : std::nullopt;
  }

  /// A dangling link counts, so that what needs it fails by name instead of doing without.
  [[nodiscard]] std::optional<Location> first_of(const Paths& paths) const {
    for (const std::string& path : paths) {
      if (H5Lexists(file_.id(), path.c_str(), H5P_DEFAULT) > 0) return Location{name_, path};
    }
    return {};
  }

  /// Some writers make a dataset for each part of a scan, and leave it with no frames if none were taken.
  [[nodiscard]] std::optional<Location> unless_empty(const std::string& path) const {
    const Handle found = dataset(path);
    if (found.is_open() && std::ranges::count(hdf5::shape_of(found), 0) > 0) return {};
    return first_of({path});
  }

  /// The first of a format's own paths, else the first of those that beamlines have added.
  [[nodiscard]] std::optional<Setting> setting(const Paths& standard, const Paths& added = {}) const {
    if (const std::optional<Location> found = first_of(standard)) return Setting{*found};
    if (const std::optional<Location> found = first_of(added)) return Setting{*found, true};
    return {};
  }

 private:
  std::filesystem::path name_;
  Handle file_;
};

struct FoundScan {
  std::string group;
  ScanLayout layout;
};

void find_data_exchange_pixels(const Tree& tree, const std::string& instrument, ScanLayout& layout) {
  const std::string detector = instrument + "/detector";
  layout.pixel_width = tree.setting({detector + "/actual_pixel_size_x"},
                                    {instrument + "/detection_system/objective/resolution"});
  layout.pixel_height = tree.setting({detector + "/actual_pixel_size_y"});
  if (layout.pixel_width) return;

  layout.pixel_width =
      tree.setting({detector + "/pixel_size_x", detector + "/x_pixel_size"}, {detector + "/pixel_size"});
  layout.pixel_height = tree.setting({detector + "/pixel_size_y", detector + "/y_pixel_size"});
  for (const char* factor : {"/detector/objective/magnification", "/detection_system/objective/magnification",
                             "/objective/magnification", "/detector/binning_x", "/detector/binning_y"}) {
    if (const std::optional<Location> found = tree.first_of({instrument + factor}))
      layout.pixel_factors.push_back(*found);
  }
}

std::optional<ScanLayout> as_data_exchange(const Tree& tree, const std::string& group) {
  const ScanParts parts{.data = tree.first_of({group + "/data"}),
                        .keys = tree.first_of({group + "/image_key"}),
                        .angles = tree.unless_empty(group + "/theta"),
                        .flats = tree.unless_empty(group + "/data_white"),
                        .darks = tree.unless_empty(group + "/data_dark")};
  if (!parts.data || !(parts.flats || group.starts_with("/exchange"))) return {};

  const std::string instrument = "/measurement/instrument";
  ScanLayout layout{.parts = parts,
                    .energy = tree.setting({instrument + "/monochromator/energy"}),
                    .distance = tree.setting({instrument + "/detector/distance"},
                                             {instrument + "/sample_motor_stack/detector_distance",
                                              instrument + "/camera_motor_stack/setup/camera_distance",
                                              instrument + "/detector_motor_stack/setup/z",
                                              instrument + "/detector_motor_stack/detector_z"})};
  find_data_exchange_pixels(tree, instrument, layout);
  return layout;
}

/// An NXdata group whose signal is a stack of images, or may be one but cannot be opened.
struct Plot {
  std::string group;
  std::string signal;
  std::vector<std::string> axis_names{};
};

// The entry's default plot comes first, then the one with the usual name. One that opens goes before one that
// dangles.
std::optional<Plot> plot_of(const Tree& tree, const std::string& entry) {
  Paths groups{fmt::format("{}/{}", entry, text_attribute(tree.group(entry), "default")), entry + "/data"};
  std::ranges::copy(tree.groups_in(entry), std::back_inserter(groups));
  std::optional<Plot> dangling;
  for (const std::string& path : groups) {
    const Handle group = tree.group(path);
    const std::optional<std::string> name = group.is_open() ? nexus_signal(group) : std::nullopt;
    if (!name) continue;
    Plot plot{path.ends_with('/') ? entry : path, ""};
    plot.signal = plot.group + '/' + *name;
    const Handle signal = tree.dataset(plot.signal);
    if (!signal.is_open()) {
      if (!dangling && tree.first_of({plot.signal})) dangling = plot;
    } else if (hdf5::shape_of(signal).size() == 3) {
      // The stack that the entry puts first is missing, and another must not take its place.
      if (dangling && (dangling->group == groups[0] || dangling->group == groups[1])) break;
      const std::string axes = text_attribute(group, "axes");
      plot.axis_names = split_axis_names(axes.empty() ? text_attribute(signal, "axes") : axes);
      return plot;
    }
  }
  return dangling;
}

// The detector that took the plot's signal, else one with frames and keys, else the usual one.
std::string detector_of(const Tree& tree, const std::string& instrument, const std::optional<Plot>& plot) {
  Paths detectors{tree.member(instrument, "detector")};
  std::ranges::copy(tree.groups_in(instrument), std::back_inserter(detectors));
  const Handle signal = plot ? tree.dataset(plot->signal) : Handle();
  const auto merit = [&](const std::string& detector) {
    const Handle data = tree.dataset(detector + "/data");
    const bool has_keys = tree.first_of({detector + "/image_key"}) && tree.first_of({detector + "/data"});
    const bool is_signal = hdf5::are_same(data, signal);
    const bool has_plot_keys = is_signal && tree.first_of({plot->group + "/image_key"});
    return std::array{is_signal && (has_keys || has_plot_keys), has_keys && data.is_open(), is_signal,
                      has_keys};
  };
  return std::ranges::max(detectors, {}, merit);
}

std::optional<Location> angles_in(const Tree& tree, const Plot& plot) {
  const auto name = std::ranges::find_if(plot.axis_names, is_angle_name);
  return name == plot.axis_names.end() ? std::nullopt : tree.first_of({plot.group + '/' + *name});
}

// Without keys it is not NXtomo, but any NeXus entry whose signal is a stack.
std::optional<ScanLayout> as_nexus(const Tree& tree, const std::string& entry) {
  if (!tree.group(entry).is_open()) return {};
  const std::string instrument = tree.member(entry, "instrument");
  const std::string sample = tree.member(entry, "sample");
  const std::optional<Plot> named_plot = plot_of(tree, entry);
  const Plot plot = named_plot.value_or(Plot{entry + "/data", entry + "/data/data"});
  const std::string detector = detector_of(tree, instrument, named_plot);

  const Handle frames = tree.dataset(detector + "/data");
  const Handle signal = tree.dataset(plot.signal);
  const bool is_signal = hdf5::are_same(frames, signal);
  const bool has_own_keys = tree.first_of({detector + "/image_key"}).has_value();
  const bool is_detectors =
      is_signal || !named_plot ||
      (frames.is_open() && has_own_keys && (signal.is_open() || detector.ends_with("/detector")));
  // The keys of a detector whose frames dangle are not those of another's signal.
  const Paths keys = is_detectors || !tree.first_of({detector + "/data"}) || !signal.is_open()
                         ? Paths{detector + "/image_key", plot.group + "/image_key"}
                         : Paths{plot.group + "/image_key"};
  ScanParts parts{
      .data = tree.first_of(is_detectors ? Paths{detector + "/data", plot.signal} : Paths{plot.signal}),
      .keys = tree.first_of(keys),
      .angles = tree.first_of({sample + "/rotation_angle", plot.group + "/rotation_angle"})};
  if (!parts.data || !(parts.keys || named_plot)) return {};
  const bool is_plotted = is_signal || !is_detectors;
  if (is_plotted && !parts.angles) parts.angles = angles_in(tree, plot);

  std::vector<Location> translations;
  for (const char* name : {"/x_translation", "/y_translation", "/z_translation"}) {
    if (const std::optional<Location> found = tree.if_open(sample + name)) translations.push_back(*found);
  }
  // Where the sample has a pixel size of its own, the detector's is the one before magnification.
  const std::string& pixels = tree.first_of({sample + "/x_pixel_size"}) ? sample : detector;
  return ScanLayout{.parts = parts,
                    .control_keys = tree.first_of({detector + "/image_key_control"}),
                    .energy = tree.setting({tree.member(instrument, "beam") + "/incident_energy",
                                            tree.member(entry, "beam") + "/incident_energy",
                                            tree.member(sample, "beam") + "/incident_energy",
                                            tree.member(instrument, "monochromator") + "/energy"}),
                    .distance = tree.setting({sample + "/propagation_distance", detector + "/distance"}),
                    .pixel_width = tree.setting({pixels + "/x_pixel_size"}),
                    .pixel_height = tree.setting({pixels + "/y_pixel_size"}),
                    .axis_names = is_plotted ? plot.axis_names : Paths(),
                    .is_nexus = true,
                    .x_flipped = tree.first_of({detector + "/x_flipped"}),
                    .y_flipped = tree.first_of({detector + "/y_flipped"}),
                    .exposures = tree.if_open(detector + "/count_time"),
                    .translations = translations};
}

using Recognizer = std::optional<ScanLayout> (*)(const Tree&, const std::string& group);

std::optional<ScanLayout> as_tomography(const Tree& tree, const std::string& group) {
  std::optional<ScanLayout> layout = as_nexus(tree, group);
  return layout && layout->parts.keys ? layout : as_data_exchange(tree, group);
}

// Of a group that has several names, the first stays.
void drop_aliases(const Tree& tree, std::vector<FoundScan>& scans) {
  std::set<hdf5::Identity> seen;
  std::erase_if(scans, [&](const FoundScan& scan) {
    return !seen.insert(hdf5::identity_of(tree.group(scan.group))).second;
  });
}

// The group itself, else its members, else theirs: NeXus keeps a scan in an entry or in a subentry of it.
std::vector<FoundScan> scans_under(const Tree& tree, const std::string& top, Recognizer as_scan) {
  if (const auto layout = as_scan(tree, top)) return {{top, *layout}};
  std::vector<FoundScan> scans;
  const auto offer = [&](const std::string& group) {
    const auto layout = as_scan(tree, group);
    if (layout) scans.push_back({group, *layout});
    return layout.has_value();
  };
  for (const std::string& entry : tree.groups_in(top)) {
    if (offer(entry)) continue;
    for (const std::string& subentry : tree.groups_in(entry)) offer(subentry);
  }
  return scans;
}

ScanLayout only_layout(const Tree& tree, const Location& top, const std::optional<Location>& data) {
  std::vector<FoundScan> scans = scans_under(tree, top.dataset, as_tomography);
  if (scans.empty()) scans = scans_under(tree, top.dataset, as_nexus);
  if (data && data->file == top.file) {
    const auto holds_data = [&](const FoundScan& scan) {
      return data->dataset.starts_with(scan.group + '/');
    };
    if (const auto found = std::ranges::find_if(scans, holds_data); found != scans.end())
      return found->layout;
  }
  drop_aliases(tree, scans);
  if (scans.size() == 1) return scans.front().layout;
  if (scans.size() > 1) {
    std::string list;
    for (const FoundScan& scan : scans) list += "\n  " + format_location({top.file, scan.group});
    fail<UsageError>("{} holds {} scans. Name one of them:{}", format_location(top), scans.size(), list);
  }
  if (data) return {};
  fail<UsageError>(
      "{} holds no Data Exchange or NXtomo scan, and no NeXus signal that is a stack of images. Name its "
      "parts with --data, --keys, --angles, --flats and --darks. {}",
      format_location(top), describe(contents_of(tree.group(""))));
}

}  // namespace

ScanLayout find_layout(const Location& scan, ScanParts chosen) {
  const Tree tree(scan.file);
  Location top = scan;
  if (!tree.group(scan.dataset).is_open()) {
    open_dataset(scan);  // It explains a path that leads nowhere.
    if (chosen.data)
      fail<UsageError>("{} names the frames already. Leave out --data.", format_location(scan));
    chosen.data = scan;
    top.dataset.clear();
  }
  constexpr std::array kParts{&ScanParts::data,  &ScanParts::keys,  &ScanParts::angles,
                              &ScanParts::flats, &ScanParts::darks, &ScanParts::shifts};
  for (const auto part : kParts) {
    if (chosen.*part && (chosen.*part)->file.empty()) (chosen.*part)->file = scan.file;
  }

  ScanLayout layout = only_layout(tree, top, chosen.data);
  if (chosen.data && chosen.data != layout.parts.data) {
    layout.axis_names.clear();
    if (chosen.data->file != scan.file) layout.exposures.reset();
  }
  for (const auto part : kParts) {
    if (chosen.*part) layout.parts.*part = chosen.*part;
  }
  if (chosen.keys) layout.control_keys.reset();
  return layout;
}

}  // namespace weft
