#include "tomo/pipeline/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/text.hpp"
#include "io/scan.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

namespace {

constexpr Index kCglsIterations = 30;
constexpr Index kTvIterations = 100;
constexpr double kUsualTvWeight = 0.03;

Range binned_range(Range range, Index bin) {
  return {range.first / bin, (range.first + range.count - 1) / bin - range.first / bin + 1};
}

void apply_bin(Settings& settings, Scan& scan) {
  const Index bin = settings.bin;
  scan.bin(bin);
  if (settings.height) settings.height = std::max<Index>(1, *settings.height / bin);
  const Index top = settings.height.value_or(scan.projections().height()) - 1;
  const Index first = std::min(top, settings.slices.first / bin);
  const Index step = std::max<Index>(1, settings.slices.step / bin);
  settings.slices = {first, (std::min(top, settings.slices.last() / bin) - first) / step + 1, step};
  if (auto& region = settings.region)
    region = {binned_range(region->rows, bin), binned_range(region->columns, bin)};
  if (settings.center) settings.center = settings.binned(*settings.center, scan.projections().width());
  if (settings.pixel_size) *settings.pixel_size *= static_cast<double>(bin);
}

void complete_centers(Settings& settings, Index width) {
  const auto check = [&](double center) {
    const bool is_on_detector = center >= 0 && center <= static_cast<double>(width - 1);
    if (!is_on_detector)
      fail<UsageError>("The centre {} is not on the detector, whose columns are 0 to {}.", center, width - 1);
  };
  if (settings.center) check(*settings.center);
  if (!settings.center_sweep) return;
  const auto [first, last, step] = *settings.center_sweep;
  if (settings.center) fail<UsageError>("The options give a centre and a sweep of centres. Choose one.");
  check(first);
  check(last);
  const bool is_sweep =
      step > 0 && last >= first && (last - first) / step < static_cast<double>(kMostCenters) - 0.5;
  if (!is_sweep) {
    fail<UsageError>("--center is {}:{}:{}, and must rise in steps above 0 through at most {} centres.",
                     first, last, step, kMostCenters);
  }
  if (settings.slices.count > 1 || settings.method != Method::fbp)
    fail<UsageError>(
        "A sweep of centres is of one slice, by filtered back-projection. Name it as in --slices 500.");
  const std::vector<double> centers = settings.swept_centers();
  settings.center = centers[centers.size() / 2];
}

void complete_method(Settings& settings) {
  if (settings.tv_weight && settings.method != Method::tv)
    fail<UsageError>("--tv-weight goes with --method tv.");
  if (settings.method == Method::fbp) {
    if (settings.iterations || settings.is_positive)
      fail<UsageError>("--iterations and --positive go with --method cgls or --method tv.");
    return;
  }
  if (settings.window != Window::none || settings.extension != Extension::cylinder)
    fail<UsageError>("--window and --no-extension apply to the ramp filter, which only --method fbp has.");
  if (!settings.iterations)
    settings.iterations = settings.method == Method::tv ? kTvIterations : kCglsIterations;
  if (!settings.tv_weight && settings.method == Method::tv) settings.tv_weight = kUsualTvWeight;
}

void check_alignment(const Settings& settings, const Scan& scan) {
  constexpr double kSteepestLean = 15;
  const bool is_slight = std::abs(settings.lean.value_or(0)) <= kSteepestLean;
  if (!is_slight)
    fail<UsageError>("--lean is {} degrees, and may be up to {} either way.", settings.lean.value(),
                     kSteepestLean);
  if (settings.motors && (settings.ignores_translations || !scan.shifts().empty()))
    fail<UsageError>("--translations does not go with --shifts or --ignore-translations.");
}

}  // namespace

Motors parse_motors(std::string_view text) {
  const std::vector<std::string> names = lower_case_fields(text, ",");
  Motors motors;
  bool is_readable = names.size() <= motors.size();
  for (std::size_t i = 0; i < names.size() && is_readable; ++i) {
    const std::string name = names[i].substr(names[i].starts_with('-') || names[i].starts_with('+') ? 1 : 0);
    is_readable = name == "x" || name == "y" || name == "z" || name == "0";
    if (is_readable) motors.at(i) = {name.front(), names[i].starts_with('-') ? -1.0 : 1.0};
  }
  if (!is_readable || motors[0].axis == motors[1].axis) {
    fail<UsageError>(
        "Cannot read '{}' for --translations. Write the one that moves the image to the right and the one "
        "that moves it down, as in x,-y. 0 stands for none.",
        text);
  }
  return motors;
}

std::string format_motors(const Motors& motors) {
  const auto sign = [](const Motor& motor) { return motor.sign < 0 ? "-" : ""; };
  return fmt::format("{}{},{}{}", sign(motors[0]), motors[0].axis, sign(motors[1]), motors[1].axis);
}

std::vector<double> Settings::swept_centers() const {
  const auto [first, last, step] = center_sweep.value();
  // A step such as 0.1 is not exact, and must still reach the last centre.
  std::vector<double> centers(static_cast<std::size_t>((last - first) / step + 1e-6) + 1);
  for (std::size_t i = 0; i < centers.size(); ++i)
    centers[i] = std::min(last, first + static_cast<double>(i) * step);
  return centers;
}

double Settings::binned(double column, Index width) const {
  if (bin == 1) return column;
  return std::clamp((column + 0.5) / static_cast<double>(bin) - 0.5, 0.0, static_cast<double>(width - 1));
}

Interval Settings::solved_rows(Index detector_height) const {
  const Index first = std::max<Index>(0, rows.first - overlap());
  return {first, std::min(detector_height, rows.end() + overlap()) - first};
}

Box Settings::kept_box(Index width, bool checks) const {
  Box all = whole({center_sweep ? std::ssize(swept_centers()) : slices.count, width, width});
  if (!region) return all;
  const Box asked{{0, region->rows.first, region->columns.first},
                  {all.shape[0], region->rows.count, region->columns.count}};
  const Box kept = intersection(asked, all);
  // Binning drops what is left over at the far edges.
  const Index most = width + (bin > 1 ? 1 : 0);
  if (checks &&
      (kept.size() == 0 || asked.start[1] + asked.shape[1] > most || asked.start[2] + asked.shape[2] > most))
    fail<UsageError>("--region reaches beyond the slices, whose rows and columns are 0 to {}.",
                     width * bin - 1);
  return kept;
}

Retrieval Settings::retrieval() const {
  if (!paganin) return {.unsharp = unsharp};
  return {Paganin{*paganin, energy.value(), distance.value(), pixel_size.value()}, unsharp};
}

Settings complete(Settings settings, Scan& scan) {
  if (settings.projections) scan.keep_projections(*settings.projections);
  if (settings.frames.flats_before) scan.split_flats(*settings.frames.flats_before);
  const Index height = scan.projections().height();
  const Index width = scan.projections().width();
  if (settings.height && !settings.is_tilted())
    fail<UsageError>(
        "--height goes with --tilt. Without a tilt, each row gives one slice, and --slices picks some.");
  if (settings.is_tilted() && !settings.height) settings.height = height;
  const Index slices = settings.height.value_or(height);
  if (settings.slices.count == 0) {
    const Index step = settings.slices.step;
    settings.slices =
        settings.center_sweep ? FrameRows{slices / 2, 1} : FrameRows{0, ceil_div(slices, step), step};
  }
  if (settings.slices.count == 1) settings.slices.step = 1;
  if (settings.slices.last() >= slices) {
    fail<UsageError>("There is no slice {}: {} 0 to {}.", settings.slices.last(),
                     settings.is_tilted() ? "the volume has the slices" : "the scan has the rows",
                     slices - 1);
  }
  complete_centers(settings, width);
  complete_method(settings);
  check_alignment(settings, scan);
  const Index last_frame = scan.projections().stack_size() - 1;
  for (const Interval& run : settings.frames.left_out) {
    if (run.end() - 1 > last_frame)
      fail<UsageError>("There is no frame {} to leave out: the stack has the frames 0 to {}.", run.end() - 1,
                       last_frame);
  }
  if (settings.frames.are_attenuation && (settings.paganin || settings.frames.flat_scale))
    fail<UsageError>("--paganin and --flat-scale apply to counts or transmission, and not to --attenuation.");
  if (settings.ring_width > kWidestStripe)
    fail<UsageError>("--ring-width is {}, and the most is {}.", *settings.ring_width, kWidestStripe);
  if (settings.rings && !settings.ring_width) settings.ring_width = kUsualStripe;
  if (settings.paganin) {
    if (!settings.energy) settings.energy = scan.energy();
    if (!settings.distance) settings.distance = scan.distance();
  } else if (settings.energy || settings.distance) {
    fail<UsageError>("--energy and --distance apply only to --paganin.");
  }
  if (!settings.pixel_size && (settings.paganin || settings.per_cm)) settings.pixel_size = scan.pixel_size();
  // TIFF's voxel size is welcome, but a scan that states none is no error.
  if (!settings.pixel_size && settings.format == Format::tiff)
    failure_of([&] { settings.pixel_size = scan.pixel_size(); });
  if (const auto& range = settings.range) {
    if (!settings.uint16) fail<UsageError>("--range goes with --uint16.");
    const bool rises = range->low < range->high && std::isfinite(range->high - range->low);
    if (!rises)
      fail<UsageError>("--range is {},{}, and must go from a lower to a higher value.", range->low,
                       range->high);
  }
  if (settings.bin > 1) apply_bin(settings, scan);
  settings.rows = settings.is_tilted() ? Interval{0, scan.projections().height()} : settings.slices.span();
  return settings;
}

}  // namespace weft::tomo
