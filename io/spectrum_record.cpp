#include "io/spectrum_record.hpp"

#include <cmath>
#include <string>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

constexpr const char* kFormat = "weftfft_format";
constexpr const char* kShape = "weftfft_shape";
constexpr const char* kKinds = "weftfft_kinds";
constexpr const char* kNorm = "weftfft_norm";
constexpr const char* kRealInput = "weftfft_real_input";
constexpr const char* kInputRms = "weftfft_input_rms";
constexpr const char* kModes = "weftfft_modes";
constexpr const char* kKeptRms = "weftfft_kept_rms";
constexpr const char* kTolerance = "weftfft_tolerance";

constexpr Index kFormatWithModes = 2;

template <class T>
T required(const Attributes& attributes, const char* name) {
  const auto found = attributes.find(name);
  if (found == attributes.end() || !std::holds_alternative<T>(found->second)) {
    fail<UsageError>("{} is missing or of the wrong type.", name);
  }
  return std::get<T>(found->second);
}

// Gives 0 for an attribute that is absent.
double optional_size(const Attributes& attributes, const char* name) {
  const double size = attributes.contains(name) ? required<double>(attributes, name) : 0;
  if (!std::isfinite(size) || size < 0) fail<UsageError>("{} is {}.", name, size);
  return size;
}

SpectrumRecord parse_record(const Attributes& attributes) {
  const auto format = required<Index>(attributes, kFormat);
  if (format < 1) fail<UsageError>("{} is below 1.", kFormat);
  const Transform transform =
      checked({.shape = required<Shape>(attributes, kShape),
               .kinds = parse_kinds(required<std::string>(attributes, kKinds)),
               .modes = format < kFormatWithModes ? Shape() : required<Shape>(attributes, kModes)});
  return {.shape = transform.shape,
          .kinds = transform.kinds,
          .norm = parse_name<Norm>(required<std::string>(attributes, kNorm)),
          .real_input = required<Index>(attributes, kRealInput) != 0,
          .input_rms = optional_size(attributes, kInputRms),
          .modes = transform.modes,
          .kept_rms = optional_size(attributes, kKeptRms),
          .tolerance = optional_size(attributes, kTolerance)};
}

}  // namespace

Attributes attributes_of(const SpectrumRecord& record) {
  std::string kinds;
  for (const Kind kind : record.kinds) kinds += fmt::format("{}{}", kinds.empty() ? "" : ",", name_of(kind));
  Attributes attributes{{kFormat, record.modes.empty() ? Index{1} : kFormatWithModes},
                        {kShape, record.shape},
                        {kKinds, kinds},
                        {kNorm, std::string(name_of(record.norm))},
                        {kRealInput, Index{record.real_input ? 1 : 0}}};
  if (record.input_rms > 0) attributes[kInputRms] = record.input_rms;
  if (!record.modes.empty()) attributes[kModes] = record.modes;
  if (record.kept_rms > 0) attributes[kKeptRms] = record.kept_rms;
  if (record.tolerance > 0) attributes[kTolerance] = record.tolerance;
  return attributes;
}

std::optional<SpectrumRecord> record_from(const Attributes& attributes, std::string_view dataset) {
  if (attributes.empty()) return {};
  if (const auto found = attributes.find(kFormat); found != attributes.end()) {
    const auto* format = std::get_if<Index>(&found->second);
    if (format != nullptr && *format > kRecordFormat) {
      fail<UsageError>("{} is in format {}, and this weftfft reads formats up to {}. Use a newer weftfft.",
                       dataset, *format, kRecordFormat);
    }
  }
  try {
    return parse_record(attributes);
  } catch (const UsageError& error) {
    fail<UsageError>("The attributes of {} are damaged: {}", dataset, error.what());
  }
}

}  // namespace weft
