#pragma once

#include <optional>
#include <string_view>
#include <vector>
#include <weftfft/types.hpp>

#include "io/attributes.hpp"

// The attributes of a spectrum, as docs/command-line.md states them. Files outlive programs: whatever an
// older reader would misread needs a new format number, and every older number stays readable.
namespace weft {

/// The newest format. Only a spectrum with modes is written in it, so that older readers open all others.
inline constexpr Index kRecordFormat = 2;
inline constexpr std::string_view kRecordPrefix = "weftfft_";

/// What a forward transform leaves with its result, so that it can be undone.
struct SpectrumRecord {
  /// The shape of the forward input. Half a spectrum does not tell whether its length was odd.
  Shape shape{};
  /// One for each axis.
  std::vector<Kind> kinds{};
  Norm norm = Norm::backward;
  bool real_input = false;
  /// The root mean square of the forward input, which sets the size of the spectrum's rounding errors. It is
  /// 0 where the file does not say.
  double input_rms = 0;
  /// Empty if all were kept.
  Shape modes{};
  /// With modes, the root mean square of the spectrum as it was written, or 0.
  double kept_rms = 0;
  /// The relative L2 error that the forward run was allowed, or 0.
  double tolerance = 0;

  friend bool operator==(const SpectrumRecord&, const SpectrumRecord&) = default;
};

Attributes attributes_of(const SpectrumRecord& record);

/// Nothing when there is no record. Throws UsageError, naming `dataset`, for a newer or a damaged one.
std::optional<SpectrumRecord> record_from(const Attributes& attributes, std::string_view dataset);

}  // namespace weft
