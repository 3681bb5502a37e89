#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/program.hpp"
#include "cli/progress.hpp"
#include "core/arithmetic.hpp"
#include "io/quantities.hpp"

namespace weft::cli {
namespace {

auto positive_parser(std::string_view flag) {
  return number_parser(flag, "a number above 0", std::numeric_limits<double>::denorm_min());
}

// In keV or metres, unless a unit follows the number. A bare number gets the checks that one in a file gets.
auto quantity_parser(std::string_view flag, Dimension dimension, double largest_plain,
                     std::string_view example) {
  return [=](const std::string& text) {
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    const std::string unit = text.substr(std::min(text.find_first_not_of(' ', end), text.size()));
    const double number = number_in<double>(text.substr(0, end)).value_or(0);
    const std::optional<double> size = unit.empty() ? 1 : size_of_unit(unit, dimension);
    if (number <= 0 || !size) {
      fail<UsageError>(
          "Cannot read '{}' for {}. Write a number above 0, with one of these units or none: {}.", text, flag,
          list_units(dimension));
    }
    if (unit.empty() && number > largest_plain) {
      fail<UsageError>("{} is {} {}, which is not plausible. Write it with its unit, as in {}.", flag, text,
                       dimension == Dimension::energy ? "keV" : "m", example);
    }
    return number * *size;
  };
}

// "5" or "5-9".
std::optional<Interval> run_in(std::string_view text) {
  const std::size_t dash = text.find('-');
  const std::optional<int> first = number_in<int>(text.substr(0, dash));
  const std::optional<int> last =
      dash == std::string_view::npos ? first : number_in<int>(text.substr(dash + 1));
  if (!first || !last || *last < *first) return {};
  return Interval{*first, Index{*last} - *first + 1};
}

// The last slice is the last that the step reaches.
FrameRows parse_slices(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::optional<Interval> rows =
      colon == 0 && !text.empty() ? Interval() : run_in(text.substr(0, colon));
  const int step = colon < text.size() ? number_in<int>(text.substr(colon + 1)).value_or(0) : 1;
  // Without a dash, 100:200 might be meant as the first and the last.
  if (rows && step > 0 && (rows->count != 1 || colon == text.size()))
    return {rows->first, ceil_div(rows->count, step), step};
  fail<UsageError>(
      "Cannot read '{}' for --slices. Write the first and the last row, as in 500-501, and perhaps a step, "
      "as in 0-2000:100 or for all rows :100.",
      text);
}

tomo::SliceRegion parse_region(std::string_view text) {
  const std::size_t comma = std::min(text.find(','), text.size());
  const std::optional<Interval> rows = run_in(text.substr(0, comma));
  const std::optional<Interval> columns = run_in(text.substr(std::min(comma + 1, text.size())));
  if (rows && columns) return {{rows->first, rows->count}, {columns->first, columns->count}};
  fail<UsageError>(
      "Cannot read '{}' for --region. Write the first and the last row and column, the lower one first, "
      "as in 100-399,500-899.",
      text);
}

void parse_center(const std::string& text, tomo::Settings& settings) {
  std::vector<double> numbers;
  for (const auto part : std::views::split(text, ':'))
    numbers.push_back(number_in<double>(std::string_view(part.begin(), part.end())).value_or(NAN));
  if (numbers.empty() || numbers.size() > 3 ||
      std::ranges::any_of(numbers, [](double number) { return std::isnan(number); }))
    fail<UsageError>(
        "Cannot read '{}' for --center. Write a column, as in 1023.5, or a sweep, as in 1010:1040:0.5.",
        text);
  if (numbers.size() == 1) settings.center = numbers[0];
  if (numbers.size() > 1)
    settings.center_sweep = {numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 1};
}

Interval parse_projections(std::string_view text) {
  if (const std::optional<Interval> some = run_in(text)) return *some;
  fail<UsageError>("Cannot read '{}' for --projections. Write the first and the last, as in 1800-3599.",
                   text);
}

std::vector<Interval> parse_frames(std::string_view text) {
  std::vector<Interval> runs;
  for (const auto part : std::views::split(text, ',')) {
    const std::optional<Interval> run = run_in(std::string_view(part.begin(), part.end()));
    if (!run)
      fail<UsageError>("Cannot read '{}' for --leave-out. Write frames from 0, as in 7,100-105.", text);
    runs.push_back(*run);
  }
  return runs;
}

std::array<std::optional<double>, 2> two_numbers_in(std::string_view text) {
  const std::size_t comma = std::min(text.find(','), text.size());
  return {number_in<double>(text.substr(0, comma)),
          number_in<double>(text.substr(std::min(comma + 1, text.size())))};
}

tomo::ValueRange parse_range(std::string_view text) {
  const auto [low, high] = two_numbers_in(text);
  if (!low || !high)
    fail<UsageError>("Cannot read '{}' for --range. Write two values, as in -0.001,0.02.", text);
  return {*low, *high};
}

tomo::Unsharp parse_unsharp(std::string_view text) {
  const auto [sigma, coefficient] = two_numbers_in(text);
  if (!sigma || !coefficient || *sigma <= 0 || *coefficient < 0) {
    fail<UsageError>(
        "Cannot read '{}' for --unsharp. Write a width above 0 and a coefficient from 0 up, as in 1,3.",
        text);
  }
  return {*sigma, *coefficient};
}

void add_setting_flags(Flags& flags, tomo::Settings& settings) {
  flags.value("--slices", "A-B[:STEP]", settings.slices, parse_slices,
              "The first and the last slice to reconstruct, from 0 (default: all)");
  flags.value("--region", "ROWS,COLUMNS", settings.region, parse_region,
              "Keep only this part of each slice, as in 100-399,500-899");
  flags.value(
      "--projections", "A-B", settings.projections, parse_projections,
      "The first and the last projection to use, from 0, for one scan of a time series (default: all)");
  flags.value("--bin", "N", settings.bin, count_parser<int>("--bin"),
              "Average N x N pixels, for a quick look");
  add_tilt_flags(flags, settings.tilt, settings.height);
  flags.all.push_back({"--center", "X",
                       "The column of the rotation axis, from 0 (default: found from the scan). A:B:STEP "
                       "makes one slice for each centre",
                       [&settings](const std::string& text) { parse_center(text, settings); }});
  flags.value("--paganin", "DELTA_BETA", settings.paganin, positive_parser("--paganin"),
              "Retrieve the phase, with this ratio of delta to beta");
  flags.value("--energy", "KEV", settings.energy,
              quantity_parser("--energy", Dimension::energy, kLargestPlainEnergy, "20000eV"),
              "For --paganin; a unit may follow (default: from the file)");
  flags.value("--distance", "METRES", settings.distance,
              quantity_parser("--distance", Dimension::length, kLargestPlainDistance, "50mm"),
              "For --paganin: sample to detector; a unit may follow (default: from the file)");
  flags.value("--pixel-size", "METRES", settings.pixel_size,
              quantity_parser("--pixel-size", Dimension::length, kLargestPlainPixel, "1.5um"),
              "For --paganin, --per-cm and TIFF; a unit may follow (default: from the file)");
  flags.value("--unsharp", "SIGMA,COEFF", settings.unsharp, parse_unsharp,
              "Sharpen the projections with an unsharp mask; SIGMA is in pixels");
  flags.toggle("--rings", settings.rings, true, "Remove stripes from the sinograms, which become rings");
  flags.value("--ring-width", "N", settings.ring_width, count_parser<int>("--ring-width"),
              "The same, for stripes of up to N columns (default: 5)");
  flags.value("--window", "NAME", settings.window, parse_name<tomo::Window>,
              "none (default), shepp-logan, cosine, hamming or hann, to taper the ramp filter");
  flags.toggle("--no-extension", settings.extension, tomo::Extension::zero,
               "Take the rows to end in zeros, even where the sample is wider than the detector");
}

void add_alignment_flags(Flags& flags, tomo::Settings& settings) {
  flags.value("--lean", "DEGREES", settings.lean, number_parser<double>("--lean", "an angle, as in -0.25"),
              "How far the axis leans in the detector's plane: above 0, its lower end is further right "
              "(default: found from the scan)");
  flags.value("--translations", "RIGHT,DOWN", settings.motors, tomo::parse_motors,
              "The sample's translations that move its image, as in x,-y (default: found from the scan)");
  flags.toggle("--ignore-translations", settings.ignores_translations, true,
               "The projections are aligned, whatever the sample's translations in the file say");
}

void add_method_flags(Flags& flags, tomo::Settings& settings) {
  flags.value("--method", "NAME", settings.method, parse_name<tomo::Method>,
              "fbp (default), cgls for least squares, or tv for few angles or much noise");
  flags.value("--iterations", "N", settings.iterations, count_parser<int>("--iterations"),
              "For cgls (default: 30) and tv (default: 100)");
  flags.toggle("--positive", settings.is_positive, true, "For cgls and tv: no value is below 0");
  flags.value("--tv-weight", "WEIGHT", settings.tv_weight, positive_parser("--tv-weight"),
              "For tv: more gives flatter slices (default: 0.03)");
}

void add_output_flags(Flags& flags, tomo::Settings& settings) {
  flags.value("--format", "NAME", settings.format, parse_name<tomo::Format>,
              "hdf5, or tiff for a folder of slices (default: tiff for out.tif, or else hdf5)");
  flags.toggle("--per-cm", settings.per_cm, true, "Give attenuation in 1/cm, not per pixel");
  flags.toggle("--uint16", settings.uint16, true, "Store 16-bit integers, and record their scale");
  flags.value("--range", "LOW,HIGH", settings.range, parse_range,
              "For --uint16: the values of 0 and 65535 (default: the least and the greatest)");
}

void add_frame_flags(Flags& flags, tomo::FrameFlags& frames) {
  flags.toggle("--attenuation", frames.are_attenuation, true,
               "The frames are attenuation already: no flats, and no log");
  flags.value("--flat-scale", "FACTOR", frames.flat_scale, positive_parser("--flat-scale"),
              "Multiply flat - dark by this; without flats, it is the level of the beam");
  flags.value("--flats-before", "N", frames.flats_before, count_parser<int>("--flats-before"),
              "The first N flats were taken before the projections, and the others after them");
  flags.toggle("--mean-flat", frames.has_mean_flat, true,
               "Average all flats, and do not interpolate them in time");
  flags.value("--leave-out", "FRAMES", frames.left_out, parse_frames,
              "Frames not to use, from 0, as in 7,100-105");
  flags.toggle("--keep-bad-pixels", frames.repairs.bad_pixels, false,
               "Do not repair unresponsive or saturated pixels");
  flags.toggle("--keep-zingers", frames.repairs.zingers, false,
               "Do not remove bright spots of single frames");
  flags.toggle("--keep-bad-frames", frames.keeps_bad_frames, true,
               "Use blank frames, and those without the beam");
}

void add_angle_flags(Flags& flags, ReconstructRequest& request) {
  const auto sweep = [&request]() -> tomo::Sweep& {
    request.scan.ignores_angles = true;
    return request.settings.sweep ? *request.settings.sweep : request.settings.sweep.emplace();
  };
  flags.all.push_back(
      {"--sweep", "DEGREES",
       "Even angles from 0, in place of the file's (default without any: found from the scan)",
       [sweep](const std::string& text) { sweep().degrees = positive_parser("--sweep")(text); }});
  flags.all.push_back({"--end-point", "",
                       "Even angles, of which the last is at the sweep's end, not a step before",
                       [sweep](const std::string&) { sweep().has_end_point = true; }});
  flags.toggle("--limited-angles", request.settings.admits_wedge, true,
               "Reconstruct although a range of angles is missing");
}

void add_scan_flags(Flags& flags, ScanRequest& scan) {
  const auto part = [&](const char* name, std::optional<Location>& target, std::string_view what) {
    flags.value(name, "PATH", target, parse_dataset,
                fmt::format("{}: /path in SCAN, or file.h5::/path", what));
  };
  part("--data", scan.parts.data, "The frames");
  part("--keys", scan.parts.keys, "For each frame, 0 projection, 1 flat, 2 dark or 3 invalid");
  part("--angles", scan.parts.angles, "The angles");
  part("--flats", scan.parts.flats, "The flats, which may be TIFF");
  part("--darks", scan.parts.darks, "The darks, which may be TIFF");
  part("--shifts", scan.parts.shifts, "The pixels by which each image has moved right, and down");
}

}  // namespace

void declare(Flags& flags, ReconstructRequest& request) {
  flags.required("SCAN", "FILE", request.scan.scan, parse_location,
                 "A Data Exchange or NXtomo file, or file.nx::/entry where it has several scans; or a TIFF "
                 "file, folder or pattern");
  flags.required("OUT", "FILE", request.output.result, parse_location,
                 "out.tif, or an HDF5 file whose dataset is /data unless named as in out.h5::/path");
  add_setting_flags(flags, request.settings);
  add_scan_flags(flags, request.scan);
  add_angle_flags(flags, request);
  add_alignment_flags(flags, request.settings);
  add_method_flags(flags, request.settings);
  add_frame_flags(flags, request.settings.frames);
  add_output_flags(flags, request.settings);
  add_preview(flags, request.output.preview,
              "Also write a PNG of the middle slice, or of all centres of a sweep");
  flags.toggle("--resume", request.output.resume, true,
               "Go on with the slices that an earlier run has finished, if there are any");
  flags.toggle("--force", request.output.force, true, "Replace files that exist");
  add_backend(flags, request.backend);
  add_transport(flags, request.transport);
  add_budgets(flags, request.budgets);
}

ReconstructResult reconstruct(const Communicator& comm, const Device& device,
                              const ReconstructRequest& request) {
  Progress progress(comm.rank());
  const CompilerNotice notice(comm.rank() == 0 ? &std::cerr : nullptr);
  const FaultGuard guard(comm);
  return tomo::run_pipeline(comm, device, request,
                            {.files = request.output,
                             .progress = [&](std::string_view stage, Index done,
                                             Index total) { progress.reach(stage, done, total); },
                             .guard = [&](const std::function<void()>& work) { guard.run(work); }});
}

ReconstructResult run(const Communicator& comm, const ReconstructRequest& request) {
  return reconstruct(comm, device_for_rank(comm.handle(), request.backend), request);
}

}  // namespace weft::cli
