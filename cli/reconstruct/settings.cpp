#include "cli/reconstruct/settings.hpp"

#include <array>

#include "core/text.hpp"
#include "tomo/checks.hpp"

namespace weft::cli {
namespace {

constexpr auto kWindowNames =
    std::to_array<std::string_view>({"none", "shepp-logan", "cosine", "hamming", "hann"});

}  // namespace

Settings make_settings(const SettingFlags& flags, Scan& scan) {
  const Index height = scan.projections().height();
  const Index width = scan.projections().width();
  Settings settings{.slices = flags.slices.value_or(Interval{0, height}),
                    .center = flags.center,
                    .sweep = flags.sweep,
                    .admits_wedge = flags.admits_wedge,
                    .frames = flags.frames,
                    .retrieval = {.unsharp = flags.unsharp},
                    .window = flags.window,
                    .extension = flags.extension};
  if (settings.slices.end() > height) {
    fail<UsageError>("There is no slice {}: the scan has the rows 0 to {}.", settings.slices.end() - 1,
                     height - 1);
  }
  if (flags.center && (*flags.center < 0 || *flags.center > static_cast<double>(width - 1))) {
    fail<UsageError>("The centre {} is not on the detector, whose columns are 0 to {}.", *flags.center,
                     width - 1);
  }
  const Index last_frame = scan.projections().stack_size() - 1;
  for (const Interval& run : flags.frames.left_out) {
    if (run.end() - 1 > last_frame)
      fail<UsageError>("There is no frame {} to leave out: the stack has the frames 0 to {}.", run.end() - 1,
                       last_frame);
  }
  if (flags.frames.are_attenuation && (flags.paganin || flags.frames.flat_scale))
    fail<UsageError>("--paganin and --flat-scale apply to counts or transmission, and not to --attenuation.");
  if (flags.ring_width > tomo::kWidestStripe)
    fail<UsageError>("--ring-width is {}, and the most is {}.", *flags.ring_width, tomo::kWidestStripe);
  if (flags.rings || flags.ring_width) settings.ring_width = flags.ring_width.value_or(tomo::kUsualStripe);
  if (flags.paganin) {
    settings.retrieval.paganin = {.delta_over_beta = *flags.paganin,
                                  .energy_kev = flags.energy ? *flags.energy : scan.energy(),
                                  .distance = flags.distance ? *flags.distance : scan.distance(),
                                  .pixel_size = flags.pixel_size ? *flags.pixel_size : scan.pixel_size()};
  } else if (flags.energy || flags.distance || flags.pixel_size) {
    fail<UsageError>("--energy, --distance and --pixel-size apply only to --paganin.");
  }
  return settings;
}

std::string_view name_of(tomo::Window window) { return kWindowNames.at(static_cast<std::size_t>(window)); }

tomo::Window parse_window(std::string_view text) {
  return static_cast<tomo::Window>(parse_choice(text, kWindowNames, "window"));
}

}  // namespace weft::cli
