#include "io/scan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/axis_names.hpp"
#include "io/frame_files.hpp"
#include "io/lookup.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

constexpr Index kAlignment = -1;
constexpr Index kProjection = 0;
constexpr Index kFlat = 1;
constexpr Index kDark = 2;
constexpr Index kInvalid = 3;

std::vector<Index> frames_with(const std::vector<Index>& keys, Index key) {
  std::vector<Index> frames;
  for (Index frame = 0; frame < std::ssize(keys); ++frame) {
    if (keys[frame] == key) frames.push_back(frame);
  }
  return frames;
}

// A series may have a value for each frame, or for each projection.
template <class Value>
std::vector<Value> for_projections(const std::vector<Value>& values, const std::vector<Index>& projections,
                                   Index frames) {
  if (std::ssize(values) != frames) return values;
  std::vector<Value> kept;
  for (const Index frame : projections) kept.push_back(values[frame]);
  return kept;
}

// Flats with no projection between them are one series.
std::vector<FlatSeries> series_among(const std::vector<Index>& flats, const std::vector<Index>& projections) {
  const auto earlier = [&](Index flat) { return std::ranges::lower_bound(projections, flat); };
  std::vector<FlatSeries> all;
  for (const Index flat : flats) {
    if (all.empty() || earlier(flat) != earlier(all.back().numbers.back())) all.emplace_back();
    FlatSeries& series = all.back();
    series.numbers.push_back(flat);
    series.time += (static_cast<double>(flat) - series.time) / static_cast<double>(series.numbers.size());
  }
  return all;
}

// TIFF frames state nothing about their scan, and a path that names no file cannot be a dataset in them.
ScanLayout layout_of_frames(const Location& frames, ScanParts parts) {
  if (parts.data) fail<UsageError>("{} names the frames already. Leave out --data.", format_location(frames));
  parts.data = frames;
  for (auto* part : {&parts.flats, &parts.darks}) {
    if (*part && (*part)->file.empty()) *part = Location{.file = (*part)->dataset};
  }
  for (const auto& part : {parts.keys, parts.angles, parts.shifts}) {
    if (part && (part->file.empty() || part->dataset.empty()))
      fail<UsageError>(
          "With TIFF frames, --angles, --keys and --shifts name a dataset, as in angles.h5::/theta.");
  }
  return {.parts = parts};
}

ScanLayout checked_layout(const ScanRequest& request) {
  if (request.ignores_angles && request.parts.angles) {
    fail<UsageError>("--angles does not go with --sweep or --end-point.");
  }
  if (names_tiff(request.scan.file)) return layout_of_frames(request.scan, request.parts);
  return inspect(request.scan, [&] { return find_layout(request.scan, request.parts); });
}

// Angles in radians may span many turns, but hardly ever this number by chance.
void refuse_degrees(const std::vector<double>& angles) {
  if (angles.size() < 8) return;
  const double span = std::abs(angles.back() - angles.front());
  const double step = span / static_cast<double>(angles.size() - 1);
  for (const double turn : {180.0, 360.0}) {
    if (std::min(std::abs(span - turn), std::abs(span + step - turn)) < std::max(0.1, step / 20))
      fail<UsageError>(
          "The angles span {:.1f}, as degrees would, and must be radians. If they are, take them modulo 2 "
          "pi.",
          span);
  }
}

}  // namespace

Scan::Scan(const Communicator& comm, const ScanRequest& request)
    : comm_(comm),
      layout_(together(comm, [&] { return checked_layout(request); })),
      files_{request.scan.file} {
  ScanParts& parts = layout_.parts;
  if (request.ignores_angles) parts.angles.reset();
  const std::string name = format_location(*parts.data);

  std::vector<Index> keys = together(comm_, [&] { return read_keys(); });
  Frames all = open(*parts.data, together(comm_, [&] {
    return FrameOrder{axes_from(layout_.axis_names, false), read_flag(layout_.y_flipped),
                      read_flag(layout_.x_flipped)};
  }));
  if (!parts.keys) keys.assign(all.count(), kProjection);
  if (std::ssize(keys) != all.count()) {
    fail<UsageError>("{} has {} keys, and {} has {} frames.", format_location(*parts.keys), keys.size(), name,
                     all.count());
  }
  const std::vector<Index> projections = frames_with(keys, kProjection);
  if (projections.size() < 2) {
    fail<UsageError>("{} is {}, with {}. A scan has two or more, as frames x rows x columns.", name,
                     format_shape(all.dataset()->shape()), counted(std::ssize(projections), "projection"));
  }
  all.set_exposures(together(comm_, [&] { return read_exposures(projections, all.count()); }));
  projections_ = all.only(projections);
  flats_ = parts.flats ? open_references(*parts.flats) : all.only(frames_with(keys, kFlat));
  darks_ = parts.darks ? open_references(*parts.darks) : all.only(frames_with(keys, kDark));
  together(comm_, [&] {
    if (parts.angles) angles_ = read_angles(projections, all.count());
    if (parts.shifts) shifts_ = read_shifts(projections, all.count());
    check_shifts();
  });
  all_projections_ = projections;
  flat_series_ = series_among(flats_.numbers(), parts.flats ? std::vector<Index>() : projections);
  file_count_ = make_room_for_files(comm_, files_, *parts.data);
}

Scan::Scan(const Communicator& comm, Frames projections, Frames flats, Frames darks,
           std::vector<double> angles, std::vector<Shift> shifts)
    : comm_(comm),
      projections_(std::move(projections)),
      flats_(std::move(flats)),
      darks_(std::move(darks)),
      angles_(std::move(angles)),
      shifts_(std::move(shifts)),
      flat_series_(series_among(flats_.numbers(), {})) {
  together(comm_, [&] {
    check_shifts();
    if (projections_.count() < 2)
      fail<UsageError>("The arrays hold {}. A scan has two or more.",
                       counted(projections_.count(), "projection"));
    if (!angles_.empty() && std::ssize(angles_) != projections_.count())
      fail<UsageError>("There are {} and {} projections.", counted(std::ssize(angles_), "angle"),
                       projections_.count());
    refuse_degrees(angles_);
    if (!angles_.empty() && std::ranges::none_of(angles_, [](double angle) { return std::isfinite(angle); }))
      fail<UsageError>("None of the angles is finite.");
  });
}

void Scan::keep_projections(Interval some) {
  if (some.count < 2 || some.end() > projections_.count()) {
    fail<UsageError>("--projections is {}-{}, and must name two or more of the projections 0 to {}.",
                     some.first, some.end() - 1, projections_.count() - 1);
  }
  std::vector<Index> positions(some.count);
  std::iota(positions.begin(), positions.end(), some.first);
  projections_ = projections_.only(positions);
  if (!shifts_.empty()) shifts_ = std::vector(shifts_.begin() + some.first, shifts_.begin() + some.end());
  if (angles_.empty()) return;
  angles_ = std::vector(angles_.begin() + some.first, angles_.begin() + some.end());
  if (std::ranges::none_of(angles_, [](double angle) { return std::isfinite(angle); }))
    fail<UsageError>("None of the projections {}-{} has an angle.", some.first, some.end() - 1);
}

void Scan::bin(Index factor) {
  if (factor > std::min(projections_.height(), projections_.width())) {
    fail<UsageError>("--bin is {}, and the frames are only {}x{}.", factor, projections_.height(),
                     projections_.width());
  }
  for (Frames* frames : {&projections_, &flats_, &darks_}) frames->set_bin(factor);
  for (Shift& shift : shifts_)
    shift = {shift[0] / static_cast<double>(factor), shift[1] / static_cast<double>(factor)};
}

void Scan::split_flats(Index before) {
  if (layout_.parts.keys && !layout_.parts.flats)
    fail<UsageError>("The keys of the scan say when its flats were taken. Leave out --flats-before.");
  const std::vector<Index>& numbers = flats_.numbers();
  if (before >= flats_.count())
    fail<UsageError>("--flats-before is {}, and the scan has only {}, so none is left for after it.", before,
                     counted(flats_.count(), "flat"));
  flat_series_ = {
      {{numbers.begin(), numbers.begin() + before}, static_cast<double>(projections_.numbers().front() - 1)},
      {{numbers.begin() + before, numbers.end()}, static_cast<double>(projections_.numbers().back() + 1)}};
}

std::vector<std::filesystem::path> Scan::files() const {
  std::vector<std::filesystem::path> all = files_;
  all.insert(all.end(), tiff_files_.begin(), tiff_files_.end());
  return all;
}

Bytes Scan::reading_bytes() const {
  constexpr Bytes kConversionBuffer = 1_MiB;
  constexpr Bytes kPerOpenFile = 640_KiB;
  return kConversionBuffer + file_count_ * kPerOpenFile +
         std::max({projections_.unpacking_bytes(), flats_.unpacking_bytes(), darks_.unpacking_bytes()});
}

std::pair<Bytes, bool> Scan::read_ahead(Interval rows, Bytes spare) const {
  Bytes taken = 0;
  // Stacks of flats and darks of their own get a small part.
  for (const Frames* frames : {&flats_, &darks_}) {
    if (frames->dataset() != projections_.dataset()) taken += frames->read_ahead(rows, spare / 16, 1).first;
  }
  const auto [bytes, keeps_all] = projections_.read_ahead(rows, spare - taken, comm_.size());
  return {taken + bytes, keeps_all};
}

Series Scan::read(const Location& location) {
  Series series = read_series(location);
  files_.insert(files_.end(), series.files.begin(), series.files.end());
  return series;
}

bool Scan::read_flag(const std::optional<Location>& location) {
  if (!location) return false;
  const std::vector<double> values = read(*location).values;
  if (std::ranges::min(values) != std::ranges::max(values))
    fail<UsageError>("{} changes from frame to frame.", format_location(*location));
  return values.front() != 0;
}

// HDF5's cache would only make it read more than a band of rows. Frames with
// holes are left out one by one. The dataset's own `axes` go before those of `order`.
Frames Scan::open(const Location& location, FrameOrder order) {
  const auto stack = std::make_shared<const DatasetReader>(
      comm_, location, ReaderOptions{.cache_bytes = 0, .holes = Holes::allowed, .has_frames = true});
  std::vector<std::filesystem::path>& files = stack->array().tiff ? tiff_files_ : files_;
  files.insert(files.end(), stack->files().begin(), stack->files().end());
  Attributes attributes = stack->attributes("axes");
  if (const auto* names = std::get_if<std::string>(&attributes["axes"]))
    order.axes = axes_from(split_axis_names(*names), !layout_.is_nexus);
  return Frames(stack, order);
}

Frames Scan::open_references(const Location& location) {
  // References that do not name their axes lie in the usual order if that fits, and else as the projections
  // do.
  FrameOrder usual = projections_.order();
  usual.axes = FrameOrder().axes;
  Frames frames = open(location, usual);
  if (frames.height() != projections_.height() || frames.width() != projections_.width())
    frames = open(location, projections_.order());
  if (frames.height() != projections_.height() || frames.width() != projections_.width()) {
    fail<UsageError>("The frames of {} are {}x{}, and the projections are {}x{}.", format_location(location),
                     frames.height(), frames.width(), projections_.height(), projections_.width());
  }
  return frames;
}

std::vector<Index> Scan::read_keys() {
  if (!layout_.parts.keys) return {};
  std::vector<Index> keys;
  for (const double key : read(*layout_.parts.keys).values) {
    if (key != std::round(key) || key < kAlignment || key > kInvalid) {
      fail<UsageError>(
          "{} is {} for frame {}. The keys are 0 for a projection, 1 flat, 2 dark and 3 invalid.",
          format_location(*layout_.parts.keys), key, keys.size());
    }
    keys.push_back(static_cast<Index>(key));
  }
  if (!layout_.control_keys) return keys;
  const std::vector<double> control = read(*layout_.control_keys).values;
  if (control.size() != keys.size()) {
    fail<UsageError>("{} has {} keys, and {} has {}.", format_location(*layout_.control_keys), control.size(),
                     format_location(*layout_.parts.keys), keys.size());
  }
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (control[frame] == kAlignment) keys[frame] = kAlignment;
  }
  return keys;
}

std::vector<double> Scan::read_exposures(const std::vector<Index>& projections, Index frames) {
  std::vector<double> exposures(frames);
  if (!layout_.exposures) return exposures;
  std::vector<double> times = read(*layout_.exposures).values;
  std::ranges::replace_if(times, [](double time) { return !(time > 0 && std::isfinite(time)); }, 0);
  if (std::ranges::min(times) == std::ranges::max(times)) return exposures;
  if (std::ssize(times) == frames) return times;
  if (times.size() != projections.size()) {
    fail<UsageError>("{} has {}, and the scan has {} projections among {} frames.",
                     format_location(*layout_.exposures), counted(std::ssize(times), "time"),
                     projections.size(), frames);
  }
  for (std::size_t i = 0; i < times.size(); ++i) exposures[projections[i]] = times[i];
  return exposures;
}

std::vector<Translation> Scan::translations() {
  std::vector<Translation> moving;
  together(comm_, [&] {
    for (const Location& location : layout_.translations) {
      const Series series = read(location);
      const std::vector<double> places =
          for_projections(series.values, all_projections_, projections_.stack_size());
      const auto changes = [](std::vector<double> values) {
        std::erase_if(values, [](double value) { return !std::isfinite(value); });
        return !values.empty() && std::ranges::min(values) != std::ranges::max(values);
      };
      if (!changes(places)) continue;
      const std::optional<double> metres =
          series.unit.empty() ? 1 : size_of_unit(series.unit, Dimension::length);
      if (!metres || places.size() != all_projections_.size()) {
        fail<UsageError>(
            "{} changes, but has {} in '{}' for {} projections. Give the shifts with --shifts, or "
            "pass --ignore-translations if the sample's image did not move.",
            format_location(location), counted(std::ssize(places), "value"), series.unit,
            all_projections_.size());
      }
      Translation translation{location, location.dataset[location.dataset.rfind('/') + 1]};
      for (const Index number : projections_.numbers())
        translation.places.push_back(
            *metres * places[std::ranges::lower_bound(all_projections_, number) - all_projections_.begin()]);
      if (changes(translation.places)) moving.push_back(std::move(translation));
    }
  });
  return moving;
}

std::vector<Shift> Scan::read_shifts(const std::vector<Index>& projections, Index frames) {
  const Series series = read_series(layout_.parts.shifts.value(), true);
  files_.insert(files_.end(), series.files.begin(), series.files.end());
  if (!series.unit.empty() && !series.unit.starts_with("pixel") && series.unit != "px")
    fail<UsageError>("{} is in '{}', and shifts are in pixels.", format_location(series.location),
                     series.unit);
  std::vector<Shift> shifts;
  for (std::size_t i = 0; i < series.values.size(); i += series.has_pairs ? 2 : 1)
    shifts.push_back({series.values[i], series.has_pairs ? series.values[i + 1] : 0});
  return for_projections(shifts, projections, frames);
}

void Scan::check_shifts() const {
  if (!shifts_.empty() && std::ssize(shifts_) != projections_.count())
    fail<UsageError>("There are {} and {} projections.", counted(std::ssize(shifts_), "shift"),
                     projections_.count());
  for (Index i = 0; i < std::ssize(shifts_); ++i) {
    const auto [right, down] = shifts_[i];
    if (std::abs(right) < static_cast<double>(projections_.width()) &&
        std::abs(down) < static_cast<double>(projections_.height()))
      continue;
    fail<UsageError>(
        "Projection {} is shifted by {} columns and {} rows, which is not within its {}x{} pixels.", i, right,
        down, projections_.height(), projections_.width());
  }
}

std::vector<double> Scan::read_angles(const std::vector<Index>& projections, Index frames) {
  Series series = read(*layout_.parts.angles);
  const std::string name = format_location(series.location);
  series.values = for_projections(series.values, projections, frames);
  if (series.values.size() != projections.size()) {
    fail<UsageError>("{} has {}, and the scan has {} projections among {} frames.", name,
                     counted(std::ssize(series.values), "angle"), projections.size(), frames);
  }
  std::vector<double> known = series.values;
  std::erase_if(known, [](double angle) { return !std::isfinite(angle); });
  if (known.empty() || std::ranges::min(known) == std::ranges::max(known)) {
    fail<UsageError>("{} is {} for every projection. Give the angles with --angles or --sweep.", name,
                     known.empty() ? series.values.front() : known.front());
  }
  return in_radians(series);
}

double Scan::measure(const std::optional<Setting>& setting, Dimension dimension, double largest_plain) {
  if (!setting)
    fail<UsageError>("{} does not state it.", files_.empty() ? "an array" : files_.front().string());
  const Series series = read(setting->location);
  if (setting->needs_units && series.unit.empty())
    fail<UsageError>("{} is {:g}, with no units.", format_location(series.location), single_value(series));
  return single_quantity(series, dimension, largest_plain);
}

double Scan::square_pixel_size() {
  const double width = measure(layout_.pixel_width, Dimension::length, kLargestPlainPixel);
  // Beamlines differ on whether a camera's pixel size has these in it already.
  for (const Location& location : layout_.pixel_factors) {
    if (const double factor = single_value(read(location)); factor != 1) {
      fail<UsageError>("the file has only the camera's, {:g} m, and {} is {:g}.", width,
                       format_location(location), factor);
    }
  }
  if (!layout_.pixel_height) return width;
  const double height = measure(layout_.pixel_height, Dimension::length, kLargestPlainPixel);
  if (std::abs(height - width) > 0.01 * width) {
    fail<UsageError>("the pixels in {} are {:g} m wide and {:g} m high, and must be square.",
                     files_.front().string(), width, height);
  }
  return width;
}

double Scan::or_ask_for(std::string_view flag, const std::function<double()>& find) const {
  return together(comm_, [&] {
    try {
      return find();
    } catch (const UsageError& error) {
      fail<UsageError>("Give {}: {}", flag, error.what());
    }
  });
}

double Scan::energy() {
  return or_ask_for("--energy",
                    [&] { return measure(layout_.energy, Dimension::energy, kLargestPlainEnergy); });
}

double Scan::distance() {
  return or_ask_for("--distance",
                    [&] { return measure(layout_.distance, Dimension::length, kLargestPlainDistance); });
}

double Scan::pixel_size() {
  return or_ask_for("--pixel-size", [&] { return square_pixel_size(); });
}

std::vector<Index> unwritten_frames(const Communicator& comm, const Frames& frames) {
  const DatasetReader* const dataset = frames.dataset();
  if (frames.count() == 0 || dataset == nullptr || !dataset->has_holes()) return {};
  const Shape& shape = dataset->shape();
  const std::size_t axis = frames.order().axes[0];
  return on_first_rank(comm, [&] {
    // Each frame's missing values, first as differences between neighbours.
    std::vector<Index> missing(shape.size() == 3 ? shape[axis] + 1 : 2);
    for (const Box& hole : inspect(dataset->location(), [&] { return find_holes(dataset->location()); })) {
      const Interval run = shape.size() == 3 ? Interval{hole.start[axis], hole.shape[axis]} : Interval{0, 1};
      missing[run.first] += hole.size() / run.count;
      missing[run.end()] -= hole.size() / run.count;
    }
    std::partial_sum(missing.begin(), missing.end(), missing.begin());
    const Index in_all = *std::min_element(missing.begin(), missing.end() - 1);
    const Index gaps = 2 * in_all < frames.stored_pixels() ? in_all : 0;
    std::vector<Index> positions;
    for (Index i = 0; i < frames.count(); ++i) {
      if (missing[frames.number(i)] > gaps) positions.push_back(i);
    }
    return positions;
  });
}

}  // namespace weft
