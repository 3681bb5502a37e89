#include "bench/rivals/case_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace weft::bench {
namespace {

std::string time_of(const Result& result) {
  return result.milliseconds ? fmt::format("{:.3f}", *result.milliseconds) : "-";
}

std::optional<double> speed_up(const CaseTimes& row) {
  const double rival =
      std::min(row.cufft.milliseconds.value_or(INFINITY), row.vkfft.milliseconds.value_or(INFINITY));
  if (!row.weft.milliseconds || std::isinf(rival)) return std::nullopt;
  return rival / *row.weft.milliseconds;
}

// Of all rows, without a group.
std::string summary_line(const std::vector<CaseTimes>& table, const std::optional<std::string>& group) {
  int rows = 0;
  double logarithms = 0;
  double least = INFINITY;
  for (const CaseTimes& row : table) {
    const std::optional<double> ratio = speed_up(row);
    if (!ratio || row.what.group != group.value_or(row.what.group)) continue;
    ++rows;
    logarithms += std::log(*ratio);
    least = std::min(least, *ratio);
  }
  if (rows == 0) return {};
  return fmt::format("# {}: {:.2f}x the faster rival's speed over {}, and {:.2f}x at least\n",
                     group.value_or("all"), std::exp(logarithms / rows), counted(rows, "row"), least);
}

}  // namespace

std::string format_row(const CaseTimes& row) {
  return fmt::format("{}\t{:.3f}\t{}\t{}\t{}\t{}", format_case(row.what), row.copy_milliseconds,
                     time_of(row.cufft), time_of(row.vkfft), time_of(row.weft),
                     row.weft.milliseconds ? fmt::format("{:.1e}", row.weft.error) : "-");
}

std::string summarise(const std::vector<CaseTimes>& table) {
  std::string text;
  std::vector<std::string> groups;
  for (const CaseTimes& row : table) {
    if (std::ranges::find(groups, row.what.group) != groups.end()) continue;
    groups.push_back(row.what.group);
    text += summary_line(table, groups.back());
  }
  return text + summary_line(table, std::nullopt);
}

}  // namespace weft::bench
