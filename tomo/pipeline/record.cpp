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
                 const RepairLog& repairs) {
  const auto add = [&](const std::string& name, const Frames& all, const Frames& used) {
    std::vector<Index> bad;
    std::ranges::set_difference(all.numbers(), used.numbers(), std::back_inserter(bad));
    attributes[fmt::format("bad_{}_count", name)] = std::ssize(bad);
    if (!bad.empty()) attributes[fmt::format("bad_{}s", name)] = list_runs(bad);
  };
  // Frames of attenuation need no flats or darks, so those are not judged.
  const bool are_judged = !settings.frames.are_attenuation;
  add("projection", scan.projections(), survey.frames.projections);
  add("flat", scan.flats(), are_judged ? survey.frames.flats : scan.flats());
  add("dark", scan.darks(), are_judged ? survey.frames.darks : scan.darks());
  attributes["bad_pixel_count"] = repairs.bad_pixels;
  attributes["zinger_count"] = repairs.zingers;
  if (!repairs.unlit_rows.empty()) attributes["unlit_rows"] = list_runs(repairs.unlit_rows);
  const double turn = settings.is_tilted() ? kWholeTurn : kHalfTurn;
  if (const std::optional<Wedge> wedge = AngleCircle(survey.geometry, turn).wedge())
    attributes["missing_degrees"] = wedge->width / kDegree;
}

}  // namespace

Attributes attributes_of(const Scan& scan, const Settings& settings, const Survey& survey,
                         const RepairLog& repairs) {
  Attributes attributes{
      {"reconstruction_format",
       settings.uint16 || settings.per_cm || settings.bin > 1 ? kScaledFormat : kReconstructionFormat},
      {"program", std::string("weftfft ") + version()},
      {"units", std::string(settings.per_cm ? "1/cm" : "1/pixel")},
      {"slices", Shape{settings.slices.first, settings.slices.end() - 1}},
      {"center",
       settings.bin > 1 ? settings.unbinned(survey.geometry.center.value()) : survey.geometry.center.value()},
      {"center_source", std::string(settings.center ? "given" : "found")},
      {"extension", std::string(settings.extension == Extension::zero ? "zero" : "cylinder")},
      {"window", std::string(name_of(settings.window))}};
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
  add_repairs(attributes, scan, settings, survey, repairs);
  return attributes;
}

}  // namespace weft::tomo
