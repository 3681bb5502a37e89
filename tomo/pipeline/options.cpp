#include "tomo/pipeline/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "core/threads.hpp"
#include "device/digest.hpp"
#include "tomo/checks.hpp"
#include "tomo/pipeline/terms.hpp"
#include "transpose/names.hpp"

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
  const Interval slices = options.slices ? run_of(*options.slices, "slices") : Interval();
  Settings settings{
      .bin = positive<Index>(options.bin, "bin").value(),
      .slices = {slices.first, slices.count, run_of({0, options.slice_step}, "slice_step").count},
      .region = options.region,
      .tilt = options.tilt,
      .height = positive(options.height, "height"),
      .center = options.center,
      .center_sweep = options.centers,
      .lean = options.lean,
      .ignores_translations = options.ignore_translations,
      .admits_wedge = options.limited_angles,
      .frames = {.are_attenuation = options.attenuation,
                 .flat_scale = positive(options.flat_scale, "flat_scale"),
                 .repairs = {!options.keep_bad_pixels, !options.keep_zingers},
                 .keeps_bad_frames = options.keep_bad_frames,
                 .flats_before = positive(options.flats_before, "flats_before"),
                 .has_mean_flat = options.mean_flat},
      .paganin = positive(options.paganin, "paganin"),
      .energy = positive(options.energy, "energy"),
      .distance = positive(options.distance, "distance"),
      .pixel_size = positive(options.pixel_size, "pixel_size"),
      .unsharp = options.unsharp,
      .rings = options.rings,
      .ring_width = positive(options.ring_width, "ring_width"),
      .window = options.window,
      .extension = options.extension,
      .method = options.method,
      .iterations = positive(options.iterations, "iterations"),
      .is_positive = options.positive,
      .tv_weight = positive(options.tv_weight, "tv_weight"),
      .format = options.format,
      .per_cm = options.per_cm,
      .uint16 = options.uint16,
      .range = options.range};
  if (options.region) {
    run_of(options.region->rows, "region");
    run_of(options.region->columns, "region");
  }
  if (!options.translations.empty()) settings.motors = parse_motors(options.translations);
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

}  // namespace

ScanRequest request_for(const ScanFile& file) {
  const auto part = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(parse_dataset(text));
  };
  return {.scan = parse_location(file.path),
          .parts = {part(file.data), part(file.keys), part(file.angles), part(file.flats), part(file.darks),
                    part(file.shifts)}};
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
  if (options.output.empty() && options.resume)
    fail<UsageError>("The option resume goes with an output file.");
  if (options.output.empty()) return {};
  return OutputFlags{parse_location(options.output),
                     options.preview.empty() ? std::nullopt : std::optional(options.preview), options.force,
                     options.resume};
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
        return fmt::format("{}", fmt::join({file.path, file.data, file.keys, file.angles, file.flats,
                                            file.darks, file.shifts},
                                           " "));
      },
      [](const ScanArrays& arrays) {
        return fmt::format("{}, {} and {} values in images of {}x{}, angles {}, shifts {}",
                           size_of(arrays.projections), size_of(arrays.flats), size_of(arrays.darks),
                           arrays.rows, arrays.columns, digest(std::as_bytes(std::span(arrays.angles))),
                           digest(std::as_bytes(std::span(arrays.shifts))));
      }};
  return fmt::format("{} to '{}' '{}' with {} {} {} {}", std::visit(describe, scan), options.output,
                     options.preview, options.force, options.resume,
                     options.transport ? name_of(*options.transport) : "any transport",
                     terms_of(settings_for(options)));
}

std::string digest_of(const ScanArrays& arrays) {
  constexpr Index kPiece = 4_MiB;
  std::string digests = summary_of(arrays, {});
  for (const HostFrames& frames : {arrays.projections, arrays.flats, arrays.darks}) {
    const auto bytes = std::visit([](auto values) { return std::as_bytes(values); }, frames);
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    std::vector<std::size_t> hashes(ceil_div(std::ssize(text), kPiece));
    on_threads(std::ssize(hashes), usable_cores(),
               [&](Index i) { hashes[i] = std::hash<std::string_view>()(text.substr(i * kPiece, kPiece)); });
    digests += digest(std::as_bytes(std::span(hashes)));
  }
  return digest(digests);
}

}  // namespace weft::tomo
