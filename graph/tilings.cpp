#include "graph/tilings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "device/kernel_cache.hpp"
#include "device/tuning_record.hpp"

namespace weft {
namespace {

constexpr std::string_view kHeading = "weftfft tiling 1";
// A smaller gain may be noise.
constexpr double kLeastGain = 1.01;

struct Change {
  std::string_view name;
  void (*apply)(Limits&);
};

constexpr std::array<Change, kTilingsTried - 1> kChanges{{
    {"fused", [](Limits& limits) { limits.always_fuses = true; }},
    {"second block", [](Limits& limits) { limits.fusion_rank = 1; }},
    {"third block", [](Limits& limits) { limits.fusion_rank = 2; }},
    {"no clusters", [](Limits& limits) { limits.largest_cluster = 1; }},
    {"apart", [](Limits& limits) { limits.fusion_bytes = 0; }},
    {"other width", [](Limits& limits) { limits.widest_run = limits.widest_run > 0 ? 0 : 256; }},
    {"other slices", [](Limits& limits) { limits.most_slices = limits.most_slices > 1 ? 1 : 4; }},
    {"small radices", [](Limits& limits) { limits.largest_radix = 16; }},
    {"large blocks", [](Limits& limits) { limits.preferred_threads *= 2; }},
}};

std::string subject_of_file(const std::string& subject) { return "tiling of " + subject; }

}  // namespace

Limits with_tiling(Limits limits, std::string_view tiling) {
  const std::vector<std::string> names = lower_case_fields(tiling, ",");
  for (const Change& change : kChanges) {
    if (std::ranges::count(names, change.name) > 0) change.apply(limits);
  }
  return limits;
}

std::optional<std::string> fastest_tiling(const Limits& limits,
                                          const std::function<double(const Limits&)>& seconds_with) {
  std::string best(kDefaultTiling);
  double shortest = seconds_with(limits);
  if (std::isinf(shortest)) return {};
  for (const Change& change : kChanges) {
    const std::string tiling =
        best == kDefaultTiling ? std::string(change.name) : fmt::format("{}, {}", best, change.name);
    if (const double seconds = seconds_with(with_tiling(limits, tiling)); seconds * kLeastGain < shortest) {
      best = tiling;
      shortest = seconds;
    }
  }
  return best;
}

std::string describe_tuning(std::string_view origin, std::string_view tiling) {
  return fmt::format("tiling: {}\ntuning: {}", tiling, origin);
}

std::optional<std::string> recall_tiling(const std::string& subject) {
  const auto [heading, lines] = read_tuning(cache_folder(), subject_of_file(subject), 1);
  if (heading != kHeading) return {};
  const std::vector<std::string> names = lower_case_fields(lines[0], ",");
  const auto is_known = [](const std::string& name) {
    return name == kDefaultTiling || std::ranges::count(kChanges, name, &Change::name) > 0;
  };
  if (!std::ranges::all_of(names, is_known)) return {};
  return fmt::format("{}", fmt::join(names, ", "));
}

void remember_tiling(const std::string& subject, const std::string& tiling) {
  write_tuning(cache_folder(), subject_of_file(subject), {std::string(kHeading), {tiling}});
}

}  // namespace weft
