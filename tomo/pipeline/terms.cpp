#include "tomo/pipeline/terms.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "core/text.hpp"

namespace weft::tomo {

Entries terms_of(const Settings& settings) {
  Entries terms;
  const auto put = [&](const char* flag, const auto& first, const auto&... rest) {
    terms[flag] = (fmt::format("{}", first) + ... + fmt::format(",{}", rest));
  };
  const auto put_if_given = [&](const char* flag, const auto& value) {
    if (value) put(flag, *value);
  };
  const auto run = [](Index first, Index count) { return fmt::format("{}-{}", first, first + count - 1); };
  const FrameFlags& frames = settings.frames;
  for (const auto& [flag, is_given] : {std::pair{"--ignore-translations", settings.ignores_translations},
                                       {"--limited-angles", settings.admits_wedge},
                                       {"--attenuation", frames.are_attenuation},
                                       {"--keep-bad-pixels", !frames.repairs.bad_pixels},
                                       {"--keep-zingers", !frames.repairs.zingers},
                                       {"--keep-bad-frames", frames.keeps_bad_frames},
                                       {"--mean-flat", frames.has_mean_flat},
                                       {"--rings", settings.rings},
                                       {"--no-extension", settings.extension == Extension::zero},
                                       {"--positive", settings.is_positive},
                                       {"--per-cm", settings.per_cm},
                                       {"--uint16", settings.uint16},
                                       {"--end-point", settings.sweep && settings.sweep->has_end_point}}) {
    if (is_given) put(flag, "given");
  }
  for (const auto& [flag, value] : {std::pair{"--tilt", settings.tilt},
                                    {"--center", settings.center},
                                    {"--lean", settings.lean},
                                    {"--flat-scale", frames.flat_scale},
                                    {"--paganin", settings.paganin},
                                    {"--energy", settings.energy},
                                    {"--distance", settings.distance},
                                    {"--pixel-size", settings.pixel_size},
                                    {"--tv-weight", settings.tv_weight}})
    put_if_given(flag, value);
  for (const auto& [flag, value] : {std::pair{"--height", settings.height},
                                    {"--flats-before", frames.flats_before},
                                    {"--ring-width", settings.ring_width},
                                    {"--iterations", settings.iterations}})
    put_if_given(flag, value);
  put("--bin", settings.bin);
  put("--window", name_of(settings.window));
  put("--method", name_of(settings.method));
  const FrameRows& slices = settings.slices;
  put("--slices",
      fmt::format("{}:{}", slices.count > 0 ? run(slices.first, slices.span().count) : "all", slices.step));
  if (const auto& some = settings.projections) put("--projections", run(some->first, some->count));
  if (const auto& region = settings.region)
    put("--region", run(region->rows.first, region->rows.count),
        run(region->columns.first, region->columns.count));
  if (const auto& sweep = settings.center_sweep)
    put("--center", fmt::format("{}:{}:{}", sweep->first, sweep->last, sweep->step));
  if (settings.motors) put("--translations", format_motors(*settings.motors));
  if (settings.sweep) put("--sweep", settings.sweep->degrees);
  if (settings.unsharp) put("--unsharp", settings.unsharp->sigma, settings.unsharp->coefficient);
  if (settings.format) put("--format", name_of(*settings.format));
  if (settings.range) put("--range", settings.range->low, settings.range->high);
  std::vector<std::string> left_out;
  for (const Interval& some : frames.left_out) left_out.push_back(run(some.first, some.count));
  if (!left_out.empty()) put("--leave-out", fmt::format("{}", fmt::join(left_out, ",")));
  return terms;
}

Entries terms_of(const std::filesystem::path& file) {
  using namespace std::chrono;
  const auto written = file_clock::to_sys(std::filesystem::last_write_time(file));
  const auto second = floor<seconds>(written);
  return {{fmt::format("the size and time of {:?}", std::filesystem::canonical(file).string()),
           fmt::format("{} at {:%F %T}.{:09} UTC", counted(static_cast<Index>(file_size(file)), "byte"),
                       fmt::gmtime(system_clock::to_time_t(second)), nanoseconds(written - second).count())}};
}

Entries terms_of(const Scan& scan) {
  Entries terms;
  for (const std::filesystem::path& file : scan.files()) {
    // A folder or a pattern stands beside the frames that it names.
    if (std::filesystem::is_regular_file(file)) terms.merge(terms_of(file));
  }
  const ScanParts& parts = scan.parts();
  for (const auto& [name, part] : {std::pair{"the scan", parts.data},
                                   {"--keys", parts.keys},
                                   {"--angles", parts.angles},
                                   {"--flats", parts.flats},
                                   {"--darks", parts.darks},
                                   {"--shifts", parts.shifts}}) {
    if (!part) continue;
    // Another scan is then reported as such, and not by one of its datasets.
    const bool is_in_scan =
        part->dataset != parts.data.value().dataset && part->file == parts.data.value().file;
    const auto file = std::filesystem::weakly_canonical(std::filesystem::absolute(part->file));
    terms[name] = fmt::format("{:?}", is_in_scan ? part->dataset : format_location({file, part->dataset}));
  }
  return terms;
}

}  // namespace weft::tomo
