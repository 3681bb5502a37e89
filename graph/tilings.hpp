#pragma once

#include <functional>
#include <optional>
#include <string>

#include "device/limits.hpp"

// The planner's rules were fitted to few GPUs. Tuning tries named changes to the limits that steer them. A
// tiling is a list of such names with ", " between them, or "default".
namespace weft {

inline constexpr std::string_view kDefaultTiling = "default";
/// The most that fastest_tiling() times.
inline constexpr int kTilingsTried = 10;

/// Names that it does not know change nothing.
Limits with_tiling(Limits limits, std::string_view tiling);

/// Tries one change after another, and keeps each that gains. `seconds_with` gives infinity for limits under
/// which the job does not fit, or is one that it has timed before. The result is empty if it always does.
std::optional<std::string> fastest_tiling(const Limits& limits,
                                          const std::function<double(const Limits&)>& seconds_with);

/// How a tuned job came by its choices, for the last lines of its report.
inline constexpr std::string_view kTimedNow = "timed now";
inline constexpr std::string_view kRemembered = "remembered";
inline constexpr std::string_view kNotTimed = "none, since there is no memory for arrays to time with";
std::string describe_tuning(std::string_view origin, std::string_view tiling);

/// In the cache folder. `subject` is one line that tells problems and machines apart. A file with a name
/// that is not known counts as missing.
std::optional<std::string> recall_tiling(const std::string& subject);
void remember_tiling(const std::string& subject, const std::string& tiling);

}  // namespace weft
