#include "tomo/pipeline/record.hpp"

#include <algorithm>

#include "tomo/angles.hpp"

namespace weft::tomo {
namespace {

void add_sources(Attributes& attributes, const Scan& scan, const Settings& settings, const Survey& survey) {
  const auto add = [&](const char* name, const std::optional<Location>& part) {
    if (part) attributes[name] = format_location({std::filesystem::absolute(part->file), part->dataset});
  };
  const ScanParts& parts = scan.parts();
  add("data", parts.data);
  add("keys", parts.keys);
  add("angles", parts.angles);
  add("shifts", parts.shifts);
  if (survey.frames.flats.count() > 0) add("flats", parts.flats);
  if (survey.frames.darks.count() > 0) add("darks", parts.darks);
  const Frames& projections = scan.projections();
  const bool has_counts = survey.frames.flats.count() > 0 || settings.frames.flat_scale.value_or(1) != 1;
  const char* values = has_counts ? "counts" : "transmission";
  const char* angles = settings.sweep || !scan.angles().empty() ? "given" : "found";
  attributes.insert({{"scan_shape", Shape{projections.count(), projections.height(), projections.width()}},
                     {"values", std::string(settings.frames.are_attenuation ? "attenuation" : values)},
                     {"flat_count", survey.frames.flats.count()},
                     {"dark_count", survey.frames.darks.count()},
                     {"angles_source", std::string(parts.angles ? "file" : angles)},
                     {"first_angle", survey.geometry.angles.front() / kDegree},
                     {"last_angle", survey.geometry.angles.back() / kDegree}});
  if (settings.frames.flat_scale) attributes["flat_scale"] = *settings.frames.flat_scale;
  if (projections.order().are_columns_reversed) attributes["x_flipped"] = Index{1};
  if (projections.order().are_rows_reversed) attributes["y_flipped"] = Index{1};
}

void add_repairs(Attributes& attributes, const Scan& scan, const Settings& settings, const Survey& survey,
                 const RepairTotals& repairs) {
  const auto add = [&](const std::string& name, const Frames& all, const Frames& used) {
    std::vector<Index> bad;
    std::ranges::set_difference(all.numbers(), used.numbers(), std::back_inserter(bad));
    attributes[fmt::format("bad_{}_count", name)] = std::ssize(bad);
    if (!bad.empty()) attributes[fmt::format("bad_{}s", name)] = list_runs(bad);
  };
  // Frames of attenuation need no flats or darks, so those are not judged.
  const bool are_judged = !settings.frames.are_attenuation;
  add("projection", scan.projections(), survey.frames.projections);
  add("flat", are_judged ? all_frames(scan, settings.frames).flats : scan.flats(),
      are_judged ? survey.frames.flats : scan.flats());
  add("dark", scan.darks(), are_judged ? survey.frames.darks : scan.darks());
  attributes["bad_pixel_count"] = repairs.bad_pixels;
  attributes["zinger_count"] = repairs.zingers;
  if (!repairs.unlit_rows.empty()) attributes["unlit_rows"] = list_runs(repairs.unlit_rows);
  const double turn = settings.is_tilted() ? kWholeTurn : kHalfTurn;
  if (const std::optional<Wedge> wedge = AngleCircle(survey.geometry, turn).wedge())
    attributes["missing_degrees"] = wedge->width / kDegree;
}

void add_axis(Attributes& attributes, const Settings& settings, const Survey& survey) {
  const auto bin = static_cast<double>(settings.bin);
  const double center = survey.geometry.center.value();
  attributes.insert({{"center", settings.bin > 1 ? settings.unbinned(center) : center},
                     {"center_source", std::string(settings.center ? "given" : "found")}});
  if (!settings.center) attributes["center_uncertainty"] = bin * survey.orientation.uncertainty;
  if (const auto& sweep = settings.center_sweep) {
    attributes["center"] = sweep->first;
    attributes["center_step"] = sweep->step;
  }
  const Alignment& alignment = survey.alignment;
  if (alignment.lean != 0) {
    attributes.insert({{"lean", settings.lean.value_or(alignment.lean / kDegree)},
                       {"lean_source", std::string(settings.lean ? "given" : "found")}});
  }
  double largest = 0;
  for (const auto& [right, down] : alignment.shifts)
    largest = std::max(largest, bin * std::hypot(right, down));
  if (largest > 0) attributes["largest_shift"] = largest;
  if (const auto& motors = survey.orientation.motors; motors && largest > 0)
    attributes["translations"] = format_motors(*motors);
}

void add_method(Attributes& attributes, const Settings& settings, const Tally& tally) {
  attributes["method"] = std::string(name_of(settings.method));
  if (settings.method == Method::fbp) {
    attributes.insert(
        {{"extension", std::string(settings.extension == Extension::zero ? "zero" : "cylinder")},
         {"window", std::string(name_of(settings.window))}});
    return;
  }
  attributes.insert({{"iterations", settings.iterations.value()},
                     {"positive", Index{settings.is_positive ? 1 : 0}},
                     {"residual", tally.residual},
                     {"block_rows", tally.block_rows}});
  if (settings.tv_weight) attributes["tv_weight"] = *settings.tv_weight;
}

}  // namespace

Attributes attributes_of(const Scan& scan, const Settings& settings, const Survey& survey,
                         const Tally& tally) {
  const FrameRows& slices = settings.slices;
  const bool is_plain = !settings.uint16 && !settings.per_cm && settings.bin == 1 && slices.step == 1 &&
                        !settings.region && !settings.center_sweep && settings.method == Method::fbp;
  Attributes attributes{{"reconstruction_format", is_plain ? kReconstructionFormat : kScaledFormat},
                        {"program", std::string("weftfft ") + version()},
                        {"units", std::string(settings.per_cm ? "1/cm" : "1/pixel")},
                        {"slices", Shape{slices.first, slices.last()}}};
  if (slices.step > 1) attributes["slice_step"] = slices.step;
  if (settings.region) {
    const Index width = survey.geometry.slice_width.value();
    const auto& [start, shape] = settings.kept_box(width, false);
    attributes.insert(
        {{"region", Shape{start[1], start[1] + shape[1] - 1, start[2], start[2] + shape[2] - 1}},
         {"slice_width", width}});
  }
  if (!survey.frames.series.empty()) attributes["flat_series"] = std::ssize(survey.frames.series);
  add_axis(attributes, settings, survey);
  add_method(attributes, settings, tally);
  if (settings.is_tilted())
    attributes.insert({{"tilt", settings.tilt.value()}, {"height", settings.height.value()}});
  if (settings.bin > 1) attributes["bin"] = settings.bin;
  if (const auto& some = settings.projections)
    attributes["projections"] = Shape{some->first, some->end() - 1};
  if (settings.ring_width) attributes["ring_width"] = *settings.ring_width;
  if (settings.paganin) {
    attributes.insert({{"paganin", *settings.paganin},
                       {"energy", settings.energy.value()},
                       {"distance", settings.distance.value()}});
  }
  if (settings.pixel_size) attributes["pixel_size"] = *settings.pixel_size;
  if (const auto& unsharp = settings.unsharp)
    attributes.insert({{"unsharp_sigma", unsharp->sigma}, {"unsharp_coefficient", unsharp->coefficient}});
  add_sources(attributes, scan, settings, survey);
  add_repairs(attributes, scan, settings, survey, tally.repairs);
  return attributes;
}

}  // namespace weft::tomo
