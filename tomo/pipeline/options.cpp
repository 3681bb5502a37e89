#include "tomo/pipeline/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "device/digest.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

template <class Number>
std::optional<Number> positive(std::optional<Number> value, std::string_view name) {
  const bool is_usable = !value || (*value > 0 && std::isfinite(static_cast<double>(*value)));
  if (!is_usable) fail<UsageError>("The option {} is {}, and must be above 0.", name, *value);
  return value;
}

Interval run_of(Range range, std::string_view name) {
  constexpr Index kMost = Index{1} << 31;
  if (range.first < 0 || range.count < 1 || range.first > kMost || range.count > kMost)
    fail<UsageError>("The option {} names {} from {} on, and needs at least one from 0 up.", name,
                     range.count, range.first);
  return {range.first, range.count};
}

Settings settings_for(const ReconstructOptions& options) {
  const bool is_slanted = std::abs(options.tilt.value_or(0)) < 90;
  if (!is_slanted)
    fail<UsageError>("The option tilt is {} degrees, and must be between -90 and 90.", options.tilt.value());
  if (!std::isfinite(options.center.value_or(0)))
    fail<UsageError>("The option center is {}.", options.center.value());
  Settings settings{.bin = positive<Index>(options.bin, "bin").value(),
                    .slices = options.slices ? run_of(*options.slices, "slices") : Interval(),
                    .tilt = options.tilt,
                    .height = positive(options.height, "height"),
                    .center = options.center,
                    .admits_wedge = options.limited_angles,
                    .frames = {options.attenuation,
                               positive(options.flat_scale, "flat_scale"),
                               {!options.keep_bad_pixels, !options.keep_zingers},
                               options.keep_bad_frames},
                    .paganin = positive(options.paganin, "paganin"),
                    .energy = positive(options.energy, "energy"),
                    .distance = positive(options.distance, "distance"),
                    .pixel_size = positive(options.pixel_size, "pixel_size"),
                    .unsharp = options.unsharp,
                    .rings = options.rings,
                    .ring_width = positive(options.ring_width, "ring_width"),
                    .window = options.window,
                    .extension = options.extension,
                    .format = options.format,
                    .per_cm = options.per_cm,
                    .uint16 = options.uint16,
                    .range = options.range};
  if (options.projections) settings.projections = run_of(*options.projections, "projections");
  if (options.sweep || options.end_point)
    settings.sweep = {positive(options.sweep, "sweep").value_or(Sweep().degrees), options.end_point};
  for (const Index frame : options.leave_out)
    settings.frames.left_out.push_back(run_of({frame, 1}, "leave_out"));
  return settings;
}

std::size_t size_of(const HostFrames& frames) {
  return std::visit([](const auto& values) { return values.size(); }, frames);
}

template <class... Values>
std::string listed(const std::optional<Values>&... values) {
  return fmt::format("{}", fmt::join({(values ? fmt::format("{}", *values) : "-")...}, " "));
}

}  // namespace

ScanRequest request_for(const ScanFile& file) {
  const auto part = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(parse_dataset(text));
  };
  return {.scan = parse_location(file.path),
          .parts = {part(file.data), part(file.keys), part(file.angles), part(file.flats), part(file.darks)},
          .ignores_translations = file.ignore_translations};
}

ScanJob job_for(const ScanSource& scan, const ReconstructOptions& options) {
  const auto size = [](std::optional<Bytes> bytes, std::string_view name) {
    return positive(bytes, name) ? std::optional(Size{bytes.value()}) : std::nullopt;
  };
  ScanJob job{
      .settings = settings_for(options),
      .transport = options.transport,
      .budgets = {size(options.memory_budget, "memory_budget"), size(options.host_budget, "host_budget")}};
  if (const auto* file = std::get_if<ScanFile>(&scan)) job.scan = request_for(*file);
  job.scan.ignores_angles = job.settings.sweep.has_value();
  if (const auto* arrays = std::get_if<ScanArrays>(&scan);
      arrays != nullptr && job.settings.sweep && !arrays->angles.empty())
    fail<UsageError>("A scan's angles do not go with the options sweep and end_point.");
  return job;
}

std::optional<OutputFlags> files_for(const ReconstructOptions& options) {
  if (options.output.empty() && !options.preview.empty())
    fail<UsageError>("A preview goes with an output file.");
  if (options.output.empty()) return {};
  return OutputFlags{parse_location(options.output),
                     options.preview.empty() ? std::nullopt : std::optional(options.preview), options.force};
}

std::array<Frames, 3> frames_of(const ScanArrays& arrays) {
  if (std::min(arrays.rows, arrays.columns) < 1 || std::max(arrays.rows, arrays.columns) > kMostLines)
    fail<UsageError>("The images have {} rows and {} columns, and each may be 1 to {}.", arrays.rows,
                     arrays.columns, kMostLines);
  const auto stack = [&](const HostFrames& values, std::string_view what) {
    const auto size = static_cast<Index>(size_of(values));
    const Index pixels = arrays.rows * arrays.columns;
    if (size % pixels != 0)
      fail<UsageError>("The {} have {} values, which is no whole number of images of {}x{}.", what, size,
                       arrays.rows, arrays.columns);
    return Frames(
        {fmt::format("the array of {}", what), {size / pixels, arrays.rows, arrays.columns}, values});
  };
  return {stack(arrays.projections, "projections"), stack(arrays.flats, "flats"),
          stack(arrays.darks, "darks")};
}

std::string summary_of(const ScanSource& scan, const ReconstructOptions& options) {
  const Overloaded describe{
      [](const ScanFile& file) {
        return fmt::format(
            "{} {}", fmt::join({file.path, file.data, file.keys, file.angles, file.flats, file.darks}, " "),
            file.ignore_translations);
      },
      [](const ScanArrays& arrays) {
        return fmt::format("{}, {} and {} values in images of {}x{}, angles {}", size_of(arrays.projections),
                           size_of(arrays.flats), size_of(arrays.darks), arrays.rows, arrays.columns,
                           digest(std::as_bytes(std::span(arrays.angles))));
      }};
  const ReconstructOptions& all = options;
  const Range projections = all.projections.value_or(Range());
  const Range slices = all.slices.value_or(Range());
  const ValueRange range = all.range.value_or(ValueRange());
  const Unsharp unsharp = all.unsharp.value_or(Unsharp());
  const std::array<int, 14> choices{all.force,
                                    all.format ? static_cast<int>(*all.format) : -1,
                                    all.per_cm,
                                    all.uint16,
                                    all.end_point,
                                    all.limited_angles,
                                    all.attenuation,
                                    all.keep_bad_pixels,
                                    all.keep_zingers,
                                    all.keep_bad_frames,
                                    all.rings,
                                    static_cast<int>(all.window),
                                    static_cast<int>(all.extension),
                                    all.transport ? static_cast<int>(*all.transport) : -1};
  return fmt::format(
      "{} to '{}' '{}' with {}+{} /{} {}+{} {},{} {},{} ({}) {} {}", std::visit(describe, scan), all.output,
      all.preview, projections.first, projections.count, all.bin, slices.first, slices.count, unsharp.sigma,
      unsharp.coefficient, range.low, range.high, fmt::join(all.leave_out, ","), fmt::join(choices, ","),
      listed(all.center, all.tilt, all.height, all.sweep, all.flat_scale, all.paganin, all.energy,
             all.distance, all.pixel_size, all.ring_width));
}

}  // namespace weft::tomo
